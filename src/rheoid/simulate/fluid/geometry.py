"""What an instrument reports when the strain varies across its geometry."""

from functools import cache

import numpy as np

from rheoid.measurements import Array, Geometry

RADII = 5


@cache
def radial_rule(geometry: Geometry) -> tuple[Array, Array]:
    """Gains and weights: the reported stress is the weighted sum of those at gain times the strain.

    Between plates the torque is 2 pi times the integral of stress r^2 dr, and instruments convert
    it to a stress as if the response were linear.
    """
    if geometry.kind != "plate":
        return np.ones(1), np.ones(1)
    from scipy.special import roots_sh_jacobi

    radii, weights = roots_sh_jacobi(RADII, 3, 3)  # the weight is r^2, from 0 to 1
    return radii / geometry.radius_fraction, 4 * geometry.radius_fraction * weights
