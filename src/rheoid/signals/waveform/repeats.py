"""Compare a signal's cycles with one another, allowing for noise."""

import numpy as np
from scipy.fft import dct
from scipy.special import fdtri

from rheoid.measurements import Array
from rheoid.signals.waveform.sampling import extent

FALSE_ALARM = 1e-3
MOST_MODES = 8
SMOOTHEST = 100  # samples over which noise may stay correlated
MEDIAN_SQUARE = 0.455  # of a standard normal variable


class Repeats:
    """A residual about a periodic series, cut into rows of one `period` that end with the record.

    Each row is reduced to its slowest cosine modes, which is where a transient lies; the faster
    modes measure the noise. With `mirrored` the rows are half cycles, and every other one changes
    sign. With `level` False, a row's mean is not held against it.
    """

    def __init__(
        self, time: Array, residual: Array, period: float, *, mirrored: bool, level: bool
    ) -> None:
        begin, end = extent(time)
        rows = max(2, int(np.ceil((end - begin) / period - 1e-6)))
        count = int(np.clip(len(time) * period / (end - begin) / 4 + 0.1, 2, MOST_MODES))
        width = 4 * count
        cells = np.concatenate([[begin], (time[1:] + time[:-1]) / 2, [end]])
        area = np.append(0, np.cumsum(residual * np.diff(cells)))
        edges = end - period * np.arange(rows * width, -1, -1) / width
        self.bins = np.diff(np.interp(edges, cells, area)).reshape(rows, width) * width / period
        if mirrored:
            self.bins[-2::-2] *= -1
        # Scaled so that a row's squared modes sum to its mean square.
        self.modes = dct(self.bins, norm="ortho")[:, 0 if level else 1 : count] / np.sqrt(width)
        variance, freedom = self._noise(missing=round((begin - edges[0]) / period * width))
        # Noise is rough. However irregular, a change in a smooth residual belongs to the sample.
        self.variance = min(variance, SMOOTHEST * np.mean(np.diff(residual) ** 2) / 2 / count)
        self.limit = max(2.5, fdtri(self.modes.shape[1], freedom, 1 - FALSE_ALARM))

    def _noise(self, missing: int) -> tuple[float, int]:
        """The variance that noise gives to one mode of one row, and its degrees of freedom."""
        rows, width = self.bins.shape
        changes = np.diff(self.bins, axis=0).ravel()
        late = changes[max(missing + width // 4, len(changes) // 2 - width) :]
        late = late if len(late) >= width // 2 else changes[-width // 2 :]
        power = dct(late, norm="ortho")[len(late) // 4 :] ** 2 / (2 * width)
        near, far = (part.mean() for part in np.split(power, [len(power) // 3]))
        variance, freedom = max(near, power.mean()), len(power)
        if near > 2.5 * far:
            # Noise that grows towards the slow modes is larger still among them.
            variance, freedom = near * near / max(far, near / 6), len(power) // 3
        if rows >= 4:
            # The modes' scatter about their trend shows slow noise directly. Over few rows it
            # could also be the tail of a transient, so it is believed only up to a point.
            bends = np.diff(self.modes[rows // 2 - 1 :], 2, axis=0) ** 2 / 6
            slow = np.median(bends, axis=0).mean() / MEDIAN_SQUARE
            variance = max(variance, slow if rows >= 8 else min(slow / 2, 5 * variance))
        return float(variance), freedom

    def _beyond_noise(self, difference: Array, weight: Array | float) -> Array:
        """The mean square of a difference of modes, less the noise; 0 if noise could explain it."""
        energy = np.sum(difference**2, axis=-1)
        noise = self.variance * weight * self.modes.shape[1]
        return np.where(energy > self.limit * noise, energy - noise, 0.0)

    def steady_rows(self, negligible: float) -> int:
        """How many of the last rows agree, to within the noise or an RMS of `negligible`."""
        rows = len(self.modes)
        tails = np.cumsum(self.modes[::-1], axis=0)
        lengths = np.arange(2, rows + 1)
        agree = np.ones(rows - 1, bool)
        # Split each candidate window early, at its middle and late, and compare the two parts.
        for split in [*(2 ** np.arange(np.log2(rows) - 1)).astype(int), lengths // 2, lengths - 1]:
            head = np.minimum(split, lengths - 1)
            rest = lengths - head
            before = (tails[lengths - 1] - tails[rest - 1]) / head[:, None]
            after = tails[rest - 1] / rest[:, None]
            agree &= self._beyond_noise(before - after, 1 / head + 1 / rest) <= negligible**2
        steady = int(lengths[agree].max(initial=1))
        # A transient lasts beyond where it was last seen, and averaging would bring it out.
        return steady - min(2 * (rows - steady) // 3, steady // 2)

    def last_change(self) -> float:
        """The RMS change from one row to the next at the end; over more rows where it is slow."""
        span = 1
        while span == 1 or 4 * span <= len(self.modes):
            earlier, later = self.modes[-2 * span :].reshape(2, span, -1).mean(axis=1)
            if energy := self._beyond_noise(later - earlier, 2 / span):
                return float(np.sqrt(energy)) / span
            span *= 2
        return 0.0

    def fades_quickly(self) -> bool:
        """Whether the last change dies away within its row, leaving little for the last one."""
        early, late = np.split(self.bins[-1] - self.bins[-2], 2)
        return bool(late @ late < early @ early / 10)

    def scatter(self) -> tuple[float, float]:
        """The rows' mean square about the last: what noise cannot explain, and all of it."""
        differences = self.modes[:-1] - self.modes[-1]
        proven = self._beyond_noise(differences / 1.5, 2) * 1.5**2
        return float(proven.sum()) / len(self.modes), float(np.sum(differences**2)) / len(
            self.modes
        )
