"""Fit the harmonics of a record whose frequency is known."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rheoid.measurements import Array, Complex
from rheoid.signals.waveform.basis import Basis, Orders, Phases
from rheoid.signals.waveform.harmonics import SIGNIFICANCE, Harmonics
from rheoid.signals.waveform.noise import noise_level
from rheoid.signals.waveform.sampling import TWO_CYCLES, count_cycles

FEWEST_HARMONICS = 9
MOST_HARMONICS = 63
ROUNDING = 1e-12  # of the largest value


@dataclass(frozen=True)
class Series:
    """A signal's harmonics, and its steady drift per second about the time `centre`."""

    harmonics: Harmonics
    creep: float
    creep_error: float
    centre: float


class Fit:
    """Both signals, ready to give series of any length. `creep` lets the strain drift steadily."""

    def __init__(
        self, time: Array, strain: Array, stress: Array, angular_frequency: float, *, creep: bool
    ) -> None:
        self._frequency = angular_frequency
        self._centre = float(time[0] + time[-1]) / 2
        cycles, ramp = count_cycles(time, angular_frequency), time - self._centre
        phases = Phases(angular_frequency * ramp, MOST_HARMONICS)
        self._widest = Basis(phases, np.arange(1, MOST_HARMONICS + 1))
        self._signals = (
            _Signal(self._widest, strain, cycles, ramp if creep else None),
            _Signal(self._widest, stress, cycles, None),
        )

    def series(self, fewest: int = 0) -> tuple[Series, Series]:
        """Strain and stress, to the same number of harmonics."""
        # Two past the last that stands out, so that the tail is seen to sink into the noise.
        needed = max(signal.last_significant for signal in self._signals) + 2
        basis = self._widest.first(max(FEWEST_HARMONICS, fewest, needed))
        first, second = (s.series(basis, self._frequency, self._centre) for s in self._signals)
        return first, second


class _Signal:
    """One signal's sums, creep and noise spectrum, from which a series of any length follows."""

    def __init__(self, widest: Basis, values: Array, cycles: float, ramp: Array | None) -> None:
        phases, orders = widest.phases, widest.orders
        self.floor = ROUNDING * float(np.abs(values).max())
        self.offset = float(values.mean())
        self.values = values - self.offset
        self.creep = self.creep_variance = 0.0
        self.ramp_sums = np.zeros(phases.top + 1, complex)
        if ramp is not None:
            # Within one cycle a ramp is itself a Fourier series, and only its asymmetry shows.
            periodic = widest if cycles >= TWO_CYCLES else Basis(phases, orders[::2])
            self.ramp_sums = phases.sums(ramp)
            rest = ramp - phases.series(periodic.solve(self.ramp_sums))
            self.creep_variance = 1 / float(rest @ rest)
            self.creep = float(rest @ self.values) * self.creep_variance
            self.values -= self.creep * ramp
        self.sums = phases.sums(self.values)

        coefficients = widest.solve(self.sums)
        size = np.abs(coefficients[1:]) / np.sqrt(widest.variances)
        total = self.values @ self.values
        left = max(total - (coefficients @ self.sums[: len(coefficients)]).real, 1e-15 * total)
        held = widest.first(self._last(size, np.sqrt(left / (len(values) - 2 * len(orders) - 1))))
        fitted = held.orders
        if cycles < TWO_CYCLES:
            held = Basis(phases, fitted := _without_noisy_evens(fitted, size))
        # Harmonics that are only noise stay in the residual, where they help to measure it.
        residual = self.values - phases.series(held.solve(self.sums))
        levels = noise_level(residual, fitted * np.float64(cycles), np.append(1, orders * cycles))
        self.creep_variance *= levels[0]
        self.levels = levels[1:]
        self.last_significant = self._last(size, np.sqrt(self.levels))

    def _last(self, size: Array, noise: Array | float) -> int:
        above = size > SIGNIFICANCE * np.maximum(noise, self.floor * np.sqrt(len(self.values)))
        return int(np.flatnonzero(above).max(initial=0)) + 1

    def series(self, basis: Basis, angular_frequency: float, centre: float) -> Series:
        coefficients = basis.solve(self.sums)
        residual = self.values - basis.phases.series(coefficients)
        leak = np.abs(basis.solve(self.ramp_sums)[1:]) ** 2 / 2 * self.creep_variance
        variances = self.levels[: len(basis.orders)] * basis.variances + leak
        shift: Complex = np.exp(-1j * angular_frequency * centre) ** basis.orders
        harmonics = Harmonics(
            angular_frequency=angular_frequency,
            mean=self.offset + float(coefficients[0].real),
            coefficients=coefficients[1:] * shift,
            errors=np.maximum(np.sqrt(variances), self.floor),
            noise=float(np.sqrt(residual @ residual / (len(residual) - 2 * len(shift) - 1))),
        )
        return Series(harmonics, self.creep, float(np.sqrt(self.creep_variance)), centre)


def _without_noisy_evens(held: Orders, size: Array) -> Orders:
    """In one cycle, the even harmonics are the only measure of the noise among the odd ones.

    One that towers over the next four is the material's own, and stays in the fit.
    """
    evens = size[1::2]
    real = np.ones(len(size), bool)
    real[1::2] = False
    if len(evens) > 1:
        following = sliding_window_view(np.pad(evens[1:], (0, 4), mode="symmetric"), 4)
        real[1::2] = evens > 8 * np.median(following, axis=1)
    return held[real[: len(held)]]
