"""Rogers's sequence of physical processes: the moduli at each instant of a cycle."""

import numpy as np

from rheoid.measurements import Array
from rheoid.signals.laos.cycle import Cycle
from rheoid.signals.waveform.harmonics import Harmonics

MOST_NOISE = 0.05  # in the highest derivative, relative to the fundamental
LEAST_CURVATURE = 0.25  # of the path of strain and rate, relative to a sine's


def transient_order(cycle: Cycle) -> int:
    """Derivatives amplify noise, so these moduli bear fewer harmonics than the other measures."""
    if cycle.highest:
        return cycle.order
    n, response = np.arange(1, cycle.order + 1, 2), cycle.response
    derivative = 2 if cycle.found.control == "strain" else 3
    noise = np.sqrt(np.cumsum((n**derivative * response.errors[n - 1]) ** 2))
    return int(n[noise <= MOST_NOISE * abs(response.coefficients[0])].max(initial=3))


def transient_moduli(strain: Harmonics, stress: Harmonics, time: Array) -> dict[str, Array]:
    """The plane that osculates the path of (strain, rate / frequency, stress).

    It stands on edge, and has no moduli, where a distorted strain's path runs straight.
    """
    frequency = strain.angular_frequency
    x = [strain(time, k) / frequency**k for k in range(4)]
    z = [stress(time, k) / frequency**k for k in range(3)]
    binormal = np.cross([x[1], x[2], z[1]], [x[2], x[3], z[2]], axis=0)
    upright = -binormal[2] > LEAST_CURVATURE * abs(strain.coefficients[0]) ** 2
    storage, loss = -binormal[:2] / np.where(upright, binormal[2], np.nan)
    return {
        "transient_storage_modulus": storage,
        "transient_loss_modulus": loss,
        "displacement_stress": z[0] - storage * x[0] - loss * x[1],
    }
