"""Fit every harmonic with an amplitude that varies in time, and probe what lies between."""

from dataclasses import dataclass

import numpy as np
from scipy.special import eval_gegenbauer

from rheoid.measurements import Array, Complex
from rheoid.signals.maps.drive import FEWEST_PERIODS, Drive
from rheoid.signals.maps.grid import Grid

PROBES = 6  # between one harmonic and the next
DROPPED = (0, 0.125, 0.25, 0.375, 0.5)  # shares of the record that may be left out
WORTH = 1.25  # how much quieter a later start has to be, in variance


@dataclass(frozen=True)
class Lines:
    """Harmonics 1, 2, ... in rows and signals in columns, at the middle `time` of the fit.

    `slopes` are the changes over half the `span`. The `probes`, at `between` times the fundamental,
    are scaled so that their mean square is the variance of white noise. That variance times
    `spread` or `slope_spread` is the variance of the real part of a value or a slope.
    """

    time: float
    span: float
    values: Complex
    slopes: Complex
    spread: Array
    slope_spread: Array
    between: Array
    probes: Complex


class _Fit:
    """Least squares under a Hann taper, which keeps what the fit lacks near its own frequency."""

    def __init__(self, grid: Grid, drive: Drive, count: int) -> None:
        self.span, self.middle = float(np.ptp(grid.time)), float(grid.time.mean())
        place = 2 * (grid.time - self.middle) / self.span
        periods = round(self.span * drive.fundamental / (2 * np.pi))
        self.taper = np.cos(np.pi * place / 2) ** 2
        # Every harmonic has a level and a slope. The tones, being far larger, also bend.
        bends = range(2, min(periods - 2, 5) + 1)
        terms = [(row, degree) for degree in (0, 1) for row in range(count)]
        terms += [(tone - 1, degree) for tone in drive.tones for degree in bends]
        self.rows, self.degrees = np.array(terms).T
        shapes = eval_gegenbauer(np.arange(8), 2.5, place[:, None])
        shapes /= eval_gegenbauer(np.arange(8), 2.5, 1.0)
        self.at_middle = eval_gegenbauer(self.degrees, 2.5, 0) / eval_gegenbauer(
            self.degrees, 2.5, 1.0
        )
        self.phase = drive.fundamental * grid.time
        waves = _powers(self.phase, count)[:, self.rows] * shapes[:, self.degrees]
        self.design = np.hstack([waves.real, -waves.imag, shapes[:, :periods]])
        self.weighted = self.design * self.taper[:, None]
        self.gram = self.design.T @ self.weighted
        self.coefficients = np.linalg.solve(self.gram, self.weighted.T @ grid.values)
        self.residual = grid.values - self.design @ self.coefficients


def settled(grid: Grid, drive: Drive, count: int) -> Grid:
    """Without as much of its start as makes the response, its last column, markedly quieter."""
    span = np.ptp(grid.time)
    best, least = grid, np.inf
    for share in DROPPED:
        periods = (1 - share) * span * drive.fundamental / (2 * np.pi)
        if share and periods < FEWEST_PERIODS:
            break
        part = grid.since(grid.time[0] + share * span)
        fit = _Fit(part, drive, count)
        power = np.abs(np.fft.rfft(fit.residual[:, -1] * fit.taper)) ** 2
        bands = np.array_split(power[: int(3 * max(drive.tones) * periods)], 9)
        # The fit takes two frequencies a harmonic out of the noise, and the taper about one more.
        level = np.exp(np.mean(np.log([band.mean() + 1e-300 for band in bands])))
        variance = level / len(part.time) ** 2 / (1 - 2.7 / periods)
        if variance * WORTH < least:
            best, least = part, variance
    return best


def fit_lines(grid: Grid, drive: Drive, count: int) -> Lines:
    fit = _Fit(grid, drive, count)
    terms, harmonics = len(fit.rows), np.arange(1.0, count + 1)
    inverse = np.linalg.inv(fit.gram)
    square = fit.weighted.T @ fit.weighted
    covariance = inverse @ square @ inverse
    own = (fit.rows == np.arange(count)[:, None]) / grid.gain(harmonics * drive.fundamental)[
        :, None
    ]

    def read(weights: Array) -> tuple[Complex, Array]:
        real, imag = slice(terms), slice(terms, 2 * terms)
        block = (covariance[real, real] + covariance[imag, imag]) / 2
        values = weights @ (fit.coefficients[real] + 1j * fit.coefficients[imag])
        return values, np.sum(weights @ block * weights, axis=1)

    values, spread = read(own * fit.at_middle)
    slopes, slope_spread = read(own * (fit.degrees == 1))

    # A probe sees less noise where the fit has taken some, so each is scaled by what it can see.
    waves = _powers(-fit.phase / PROBES, PROBES * count) * fit.taper[:, None]
    parts = waves.view(float)
    taken = inverse @ (fit.design.T @ parts)
    lost = np.sum(taken * (2 * fit.weighted.T @ parts - square @ taken), axis=0)
    seen = 1 - lost.reshape(-1, 2).sum(1) / (fit.taper @ fit.taper)
    between = np.arange(1, PROBES * count + 1) / PROBES
    kept = (between % 1 > 0) & (seen > 1e-4)
    probes = (waves.T @ fit.residual)[kept] / np.sqrt(seen[kept, None] * (fit.taper @ fit.taper))
    return Lines(fit.middle, fit.span, values, slopes, spread, slope_spread, between[kept], probes)


def _powers(phase: Array, count: int) -> Complex:
    return np.cumprod(np.broadcast_to(np.exp(1j * phase)[:, None], (len(phase), count)), axis=1)
