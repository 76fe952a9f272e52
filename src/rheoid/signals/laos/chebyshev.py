"""Fourier and Chebyshev coefficients, and the decomposition that they give.

Under strain control they follow Ewoldt, Hosoi and McKinley (2008), whose strain is a sine. Under
stress control they follow Dimitriou, Ewoldt and McKinley (2013), whose stress is a cosine.
"""

import numpy as np
from numpy.polynomial.chebyshev import chebval

from rheoid.measurements import Array, Complex
from rheoid.signals.laos.cycle import Cycle, per_drive
from rheoid.signals.waveform.harmonics import SIGNIFICANCE

# Each pair of Chebyshev coefficients, under its control.
NAMES = {"strain": ("e", "v"), "stress": ("c", "f")}


def coefficients(
    control: str, frequency: float, drive: Complex, response: Complex
) -> dict[str, Array]:
    """For n = 1, 2, 3, ... along the last axis. Even Chebyshev coefficients are zero."""
    ratio = per_drive(drive, response)
    n = np.arange(1, ratio.shape[-1] + 1)
    odd = n % 2
    if control == "stress":
        storage, loss = ratio.real, -ratio.imag
        c, f = storage * odd, n * frequency * loss * odd
        return {"storage_compliance": storage, "loss_compliance": loss, "c": c, "f": f}
    moduli = ratio * (-1j) ** (n - 1)  # a quarter of a period earlier, the cosine is a sine
    e, v = ratio.real * odd, moduli.imag / frequency * odd
    return {"storage_modulus": moduli.real, "loss_modulus": moduli.imag, "e": e, "v": v}


def spectrum(cycle: Cycle) -> dict[str, Array]:
    """Every harmonic fitted, with the floor that one of the response must pass to be believed."""
    found, drive, response = cycle.found, cycle.drive, cycle.response
    table = {
        f"{name}_intensity": np.abs(signal.coefficients / signal.coefficients[0])
        for name, signal in (("strain", found.strain), ("stress", found.stress))
    }
    size, amplitude = np.abs(response.coefficients), abs(drive.coefficients[0])
    table["noise_floor"] = SIGNIFICANCE * response.errors / size[0]
    table |= coefficients(
        found.control, found.angular_frequency, drive.coefficients, response.coefficients
    )
    # An error in the drive's phase turns harmonic n by n times as much.
    turned = np.arange(1, len(size) + 1) * size * drive.errors[0] / amplitude
    error = "modulus_error" if found.control == "strain" else "compliance_error"
    table[error] = np.hypot(response.errors, turned) / amplitude
    for name in NAMES[found.control]:
        table[name][1::2] = np.nan
    return table


def decompose(cycle: Cycle, time: Array) -> dict[str, Array]:
    """The parts of the response that are functions of the drive, at times from `cycle.start`."""
    control, frequency = cycle.found.control, cycle.found.angular_frequency
    drive, response = cycle.drive.coefficients, cycle.response.coefficients[: cycle.order]
    table = coefficients(control, frequency, drive, response)
    first, second = (np.append(0, abs(drive[0]) * table[name]) for name in NAMES[control])
    x, y = np.sin(frequency * time), np.cos(frequency * time)
    if control == "stress":
        return {"elastic_strain": chebval(x, first), "plastic_rate": chebval(x, second)}
    return {"elastic_stress": chebval(x, first), "viscous_stress": frequency * chebval(y, second)}
