"""Hold each signal up against its own last cycles: how pure it is, and when it settles."""

from dataclasses import dataclass

import numpy as np

from rheoid.measurements import Array, Control
from rheoid.signals.waveform.basis import Phases
from rheoid.signals.waveform.harmonics import SIGNIFICANCE
from rheoid.signals.waveform.repeats import Repeats
from rheoid.signals.waveform.sampling import TWO_CYCLES, count_cycles, last_cycles
from rheoid.signals.waveform.series import Fit, Series

NEGLIGIBLE = 2e-5  # a change between cycles, relative to the RMS, that is ignored even if real
MOST_ASYMMETRY = 0.1  # that a closed cycle can have and still pass for periodic
PURE = 1e-3  # an impurity this small may come from the digits in the file
PURER = 2.0  # how many times purer the stress must be to count as controlled


@dataclass(frozen=True)
class Survey:
    """One signal: the series of its last cycles, and how the whole record departs from that."""

    time: Array
    fit: Fit
    series: Series
    residual: Array
    last_rms: float
    short: bool
    repeats: Repeats

    def steady_cycles(self) -> float:
        rows = self.repeats.steady_rows(NEGLIGIBLE * self.series.harmonics.rms)
        return max(1.0, rows / 2 if self.short else rows)

    def creeps(self) -> bool:
        return bool(abs(self.series.creep) > 2 * SIGNIFICANCE * self.series.creep_error)

    def drift(self, closed: bool = False) -> float:
        """The change over one cycle at the record's end, relative to the signal's RMS.

        A cycle that the instrument has `closed` is no start-up, however asymmetric it is.
        """
        change = self.repeats.last_change() / self.last_rms
        if closed and not self._jumps():
            return 0.0
        if self.short and change > 0 and (closed or change < MOST_ASYMMETRY):
            # A ramp that fails to close by d breaks the half-wave symmetry by d / sqrt(12). A
            # cycle that does close owes its asymmetry to even harmonics.
            change = min(np.sqrt(12) * change, self._gap() / self.last_rms)
        return float(change) if change > NEGLIGIBLE else 0.0

    def _jumps(self) -> bool:
        """Whether the step from the last sample back to the first is unlike noise or ripple."""
        steps = np.diff(self.residual)
        return bool(abs(self.residual[0] - self.residual[-1]) > SIGNIFICANCE * steps.std())

    def _gap(self) -> float:
        """The step, beyond noise, where the end of the last cycle meets its own beginning."""
        frequency = self.series.harmonics.angular_frequency
        cycle = last_cycles(self.time, frequency, 1)
        phase = frequency * (self.time[cycle] - self.time[cycle.start])
        near = max(3, len(phase) // 25)
        phase = np.append(phase[-near:] - 2 * np.pi, phase[:near])
        values = np.append(self.residual[cycle][-near:], self.residual[cycle][:near])
        design = np.column_stack([np.arange(2 * near) < near, np.vander(phase, 3)])
        inverse = np.linalg.pinv(design)
        misfit = values - design @ (inverse @ values)
        variance = misfit @ misfit / (2 * near - 4) * (inverse[0] @ inverse[0])
        return float(np.sqrt(max((inverse[0] @ values) ** 2 - 4 * variance, 0)))

    def impurity(self, tones: np.ndarray) -> tuple[float, float]:
        """What is not in the driven `tones`, relative to their RMS: proven, and at most."""
        harmonics = self.series.harmonics
        size, errors = np.abs(harmonics.coefficients), harmonics.errors
        # Far harmonics hold more of the instrument's ripple than of the material's response.
        others = ~tones & (np.arange(len(size)) < 5 * (np.flatnonzero(tones)[-1] + 1))
        proven, seen = self.repeats.scatter()
        proven += np.sum(size[others & (size > SIGNIFICANCE * errors)] ** 2) / 2
        seen += np.sum(size[others] ** 2) / 2
        if self.creeps():
            proven += (self.series.creep * np.ptp(self.time)) ** 2 / 12
        driven = np.sum(size[tones] ** 2) / 2
        return float(np.sqrt(proven / driven)), float(np.sqrt(seen / driven))


def survey(
    time: Array, strain: Array, stress: Array, frequency: float, *, creep: bool
) -> tuple[Survey, Survey]:
    """Both signals. With `creep`, a steady drift of the strain is set aside."""
    cycles = count_cycles(time, frequency)
    short = cycles < TWO_CYCLES
    late = last_cycles(time, frequency, 1 if short else max(2, cycles // 2))
    fit = Fit(time[late], strain[late], stress[late], frequency, creep=creep)
    fits = fit.series()
    centre, count = fits[0].centre, len(fits[0].harmonics.coefficients)
    phases = Phases(frequency * (time - centre), count)
    shift = np.exp(1j * frequency * centre) ** np.arange(count + 1)
    surveys = []
    for values, series, creeps in zip((strain, stress), fits, (creep, False), strict=True):
        coefficients = np.append(series.harmonics.mean, series.harmonics.coefficients) * shift
        if short:
            coefficients[2::2] = 0
        level = values - series.creep * (time - centre)
        residual = level - phases.series(coefficients)
        last_rms = float(level[last_cycles(time, frequency, 1)].std()) or series.harmonics.rms
        period = (1 if short else 2) * np.pi / frequency
        repeats = Repeats(time, residual, period, mirrored=short, level=not creeps)
        surveys.append(Survey(time, fit, series, residual, last_rms, short, repeats))
    return surveys[0], surveys[1]


def find_control(strain: Survey, stress: Survey, *, one_tone: bool) -> Control:
    """Stress, only if the strain is proven far less pure than the stress could be."""
    sizes = np.abs([each.series.harmonics.coefficients for each in (strain, stress)])
    shared = np.min(sizes / sizes.max(axis=1, keepdims=True), axis=0)
    tones = np.arange(len(shared)) == 0 if one_tone else shared >= shared.max() / 4
    bar = max(PURER * stress.impurity(tones)[1], PURE)
    return "stress" if strain.impurity(tones)[0] > bar else "strain"
