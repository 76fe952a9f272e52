"""The sample's own material functions, without the instrument's inertia."""

from dataclasses import replace

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import Array, Complex, Note
from rheoid.signals.maps.channels import Channels
from rheoid.signals.maps.interpolation import modulus_at
from rheoid.signals.maps.tones import cubic_inputs, triplets

DOMINANT = 3.0  # inertial stress over the sample's


def corrected(channels: Channels, inertia: float, inertia_error: float = 0.0) -> Channels:
    """The reported stress is the sample's plus `inertia` (Pa s^2) times the strain's acceleration.

    The control stays as it was. Under stress control the amplitudes become those of the sample's
    stress, and the errors of the third order share the doubt in the modulus, so are correlated.
    """
    if not (0 <= inertia < np.inf and 0 <= inertia_error < np.inf):
        raise InputError("The inertia and its error must be zero or positive, in Pa s^2.")
    if channels.inertia is not None:
        raise InputError("These channels are already corrected for inertia. Give the raw ones.")
    inertial = inertia * channels.frequencies**2
    moduli = channels.moduli + inertial
    result = replace(channels, inertia=inertia)
    if (most := np.max(inertial / np.abs(moduli))) > DOMINANT:
        message = (
            f"Inertia takes up to {most:.1f} times the sample's stress, so the result rests on "
            "its value. Lower the fundamental or use a lighter geometry."
        )
        result = replace(result, notes=(*channels.notes, Note("inertia_dominates", message)))
    if channels.control == "stress":
        return _compliances(result, inertia, inertia_error)
    # The strain is the sample's own, and inertia is linear, so the third order stands.
    errors = _spread(channels.linear_errors, inertia_error * channels.frequencies**2)
    return replace(result, linear=moduli, linear_errors=errors)


def _compliances(raw: Channels, inertia: float, inertia_error: float) -> Channels:
    signed, frequencies = triplets(raw.tones), raw.frequencies
    sums = raw.fundamental * signed.sum(1)
    unit = cubic_inputs(raw.tones, np.ones(3, dtype=complex), signed)
    # The tones still hold cubic terms, which belong to no linear modulus.
    cubic = np.abs(raw.third * cubic_inputs(raw.tones, raw.amplitudes, signed))[raw.usable]
    share = np.linalg.norm(cubic) / np.linalg.norm(raw.linear * raw.amplitudes)
    relative = np.hypot(np.abs(raw.linear_errors / raw.linear), share * (raw.cubic is None))
    doubt = np.hypot(relative * np.abs(raw.moduli), inertia_error * frequencies**2)

    def sample(linear: Complex, inertia: float) -> tuple[Complex, Complex, Complex]:
        """J*, the factor on J3*, and that factor's error from the interpolation."""
        moduli = 1 / linear + inertia * frequencies**2
        at_sums, errors = modulus_at(sums, frequencies, moduli, doubt)
        # J3 is -G3 over the four moduli, and G3 is the same with and without inertia.
        factor = cubic_inputs(raw.tones, 1 / linear / moduli, signed) / unit
        load, size = inertia * sums**2 / at_sums, np.abs(at_sums)
        return 1 / moduli, factor * (1 - load), factor * load * errors / size

    linear, factor, interpolated = sample(raw.linear, inertia)
    steps = [*np.diag(raw.linear_errors.real), *np.diag(1j * raw.linear_errors.imag)]
    moved = [sample(raw.linear + step, inertia) for step in steps]
    moved.append(sample(raw.linear, inertia + inertia_error))
    third_errors = _spread(
        *_scaled(factor, raw.third_errors),
        np.abs(interpolated * raw.third) * (1 + 1j),
        *((each[1] - factor) * raw.third for each in moved),
    )
    result = replace(
        raw,
        amplitudes=raw.amplitudes * raw.linear / linear,
        linear=linear,
        linear_errors=_spread(*(each[0] - linear for each in moved)),
        third=factor * raw.third,
        third_errors=third_errors,
    )
    if raw.cubic is None or raw.cubic_errors is None:
        return result
    slope = (linear / raw.linear) ** 2
    cubic_errors = _spread(*_scaled(slope, raw.cubic_errors))
    return replace(result, cubic=slope * raw.cubic, cubic_errors=cubic_errors)


def _scaled(factor: Complex, errors: Complex) -> tuple[Complex, Complex]:
    return factor * errors.real, factor * 1j * errors.imag


def _spread(*shifts: Complex | Array) -> Complex:
    """The errors of the real and imaginary parts, from independent shifts of one sigma."""
    every = np.array(shifts)
    return np.linalg.norm(every.real, axis=0) + 1j * np.linalg.norm(every.imag, axis=0)
