"""A Fourier series with the uncertainty of its coefficients."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rheoid.measurements import Array, Complex

# In standard errors. Noise alone takes one coefficient in 3000 beyond it.
SIGNIFICANCE = 4.0


@dataclass(frozen=True, eq=False)
class Harmonics:
    """signal(t) = mean + Re sum_n coefficients[n-1] exp(i n angular_frequency t).

    t is the record's own time, and n = 1, 2, 3, ... includes the even harmonics. `errors` are the
    standard errors of each coefficient's real part, and of its imaginary part. `noise` is the RMS
    of the samples about the series.
    """

    angular_frequency: float
    mean: float
    coefficients: Complex
    errors: Array
    noise: float

    def __call__(self, time: ArrayLike, derivative: int = 0) -> Array:
        """The series, or its derivative of that order, at each time."""
        rates = 1j * self.angular_frequency * np.arange(1, len(self.coefficients) + 1)
        turn = np.exp(1j * self.angular_frequency * np.asarray(time, dtype=float))
        total = np.zeros_like(turn)
        for coefficient in (self.coefficients * rates**derivative)[::-1]:
            total += coefficient
            total *= turn
        return total.real + (self.mean if derivative == 0 else 0.0)

    @property
    def rms(self) -> float:
        """The RMS of the series about its mean."""
        return float(np.linalg.norm(self.coefficients) / np.sqrt(2))

    @property
    def resolved(self) -> NDArray[np.bool_]:
        """Which harmonics stand above the noise."""
        return np.abs(self.coefficients) > SIGNIFICANCE * self.errors

    def significant(self) -> "Harmonics":
        """The series with what noise explains set to zero. The fundamental always stays."""
        keep = self.resolved
        keep[0] = True
        count = np.flatnonzero(keep)[-1] + 1
        coefficients = np.where(keep, self.coefficients, 0)
        return replace(self, coefficients=coefficients[:count], errors=self.errors[:count])
