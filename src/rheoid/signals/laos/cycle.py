"""An oscillation as LAOS theory takes it: a pure sine in, and odd harmonics out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rheoid.measurements import Array, Complex
from rheoid.signals.waveform.harmonics import Harmonics
from rheoid.signals.waveform.oscillation import Oscillation

USEFUL = 2.0  # standard errors, above which a harmonic adds more signal than noise
NEAR = 15  # harmonics that count as distortion; those beyond are the instrument's ripple


@dataclass(frozen=True, eq=False)
class Cycle:
    """`highest` fixes the highest harmonic, which is otherwise chosen against the noise."""

    found: Oscillation
    highest: int | None = None

    @property
    def drive(self) -> Harmonics:
        return self.found.strain if self.found.control == "strain" else self.found.stress

    @property
    def response(self) -> Harmonics:
        return self.found.stress if self.found.control == "strain" else self.found.strain

    @cached_property
    def order(self) -> int:
        """The highest harmonic worth keeping. Without the third, noise would pass for linearity."""
        size, errors = np.abs(self.response.coefficients[::2]), self.response.errors[::2]
        above = np.append(self.response.resolved[::2], [False, False])
        # One odd harmonic may vanish by changing sign. A peak beyond two that vanish is ripple.
        count = 1 + int(np.argmin(above[1:-1] | above[2:]))
        while 1 < count < len(size) and size[count] > USEFUL * errors[count]:
            count += 1
        return min(self.highest or max(3, 2 * count - 1), 2 * len(size) - 1)

    @property
    def start(self) -> float:
        """A time on the record's clock at which the drive rises through zero."""
        phase = np.angle(self.drive.coefficients[0]) + np.pi / 2
        return float(-phase / self.found.angular_frequency)

    def ideal(self, order: int | None = None) -> tuple[Harmonics, Harmonics]:
        """Strain and stress from `start`: the drive's fundamental, the response's odd harmonics."""
        drive, response = self._odd(self.drive, 1), self._odd(self.response, order or self.order)
        return (drive, response) if self.found.control == "strain" else (response, drive)

    def _odd(self, signal: Harmonics, order: int) -> Harmonics:
        n = np.arange(1, order + 1)
        shift = np.exp(1j * n * signal.angular_frequency * self.start) * (n % 2)
        coefficients = signal.coefficients[:order] * shift
        return replace(signal, mean=0.0, coefficients=coefficients, errors=signal.errors[:order])


def distortion(signal: Harmonics, orders: slice = slice(1, NEAR)) -> float:
    """The harmonics that stand above the noise, together, over the fundamental."""
    size: Array = np.abs(signal.coefficients)
    return float(np.linalg.norm((size * signal.resolved)[orders]) / size[0])


def per_drive(drive: Complex, response: Complex) -> Complex:
    """The response's harmonics over the drive's amplitude, on a clock where the drive is a cosine.

    The last axis is n = 1, 2, 3, ...
    """
    first = drive[..., :1]
    n = np.arange(1, response.shape[-1] + 1)
    return response * np.exp(-1j * n * np.angle(first)) / np.abs(first)
