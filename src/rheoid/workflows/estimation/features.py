"""What an estimator is shown of a sample, whether measured or simulated."""

from dataclasses import dataclass

import numpy as np

from rheoid.infer.likelihood import harmonic_error
from rheoid.measurements import Array

STRAIN_WINDOW = 0.03  # how far an instrument's amplitude may be from the protocol's
FINEST = 1e-5  # no measurement is taken to be better than this


@dataclass(frozen=True, eq=False)
class Observation:
    """Chebyshev `coefficients`[test, feature] and their `variances`.

    `offsets` are the logs of the stated Deborah number, strain and viscosity over the protocol's,
    with standard `errors`.
    """

    coefficients: Array
    variances: Array
    offsets: Array
    errors: Array

    @property
    def imperfection(self) -> Array:
        """Variances[test, feature] for a model that is wrong by its whole size."""
        return imperfection(self.coefficients)

    def misfits(self, residuals: Array) -> Array:
        """Each test's RMS error beyond its noise, over its RMS stress."""
        squares = residuals.reshape(self.coefficients.shape) ** 2
        # An unresolved harmonic has a huge variance, which must not excuse the others.
        excess = (squares - np.minimum(self.variances, 2 * squares)).sum(1)
        return np.sqrt(np.maximum(excess, 0) / (self.coefficients**2).sum(1))


def as_features(odd: np.ndarray) -> Array:
    """e_1, v_1, e_3, v_3 and so on, from the odd Fourier coefficients under a strain of sin t."""
    elastic = -odd.imag * (-1) ** np.arange(odd.shape[-1])
    return np.stack([elastic, odd.real], axis=-1).reshape(*odd.shape[:-1], -1)


def imperfection(coefficients: Array) -> Array:
    sizes = np.hypot(coefficients[..., ::2], coefficients[..., 1::2])
    return (harmonic_error(sizes) ** 2).repeat(2, axis=-1)


def reaches(window: float, error: float) -> Array:
    """How far the true Deborah number, strain and viscosity may be from the protocol's."""
    return np.array([window, STRAIN_WINDOW, window]) + 3 * error
