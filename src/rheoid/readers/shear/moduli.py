"""Moduli at one frequency: amplitude sweeps and time sweeps."""

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import AmplitudeSweep, Array, Measurement, TimeSweep
from rheoid.readers.meaning import derived
from rheoid.readers.meaning.clock import clocked
from rheoid.readers.meaning.facts import facts, other
from rheoid.readers.meaning.parts import Part
from rheoid.readers.shear import sweeps

_MODULI = ("storage_modulus", "loss_modulus")
_MOST_LOST = 0.5
_RAMP = 5.0  # K: more than a sample warms by itself.


def amplitude_sweep(part: Part) -> AmplitudeSweep:
    if not (part.has("strain_amplitude") or part.has("strain")):
        derived.convert(part, "strain_amplitude", "displacement_amplitude")
    amplitudes = sweeps.amplitudes(part)
    full = [name for name in amplitudes.values() if part.has(name, 0.9)]
    part = part.complete([*_MODULI, *full], _MOST_LOST, fewest=2)
    strain, stress = (amplitudes.get(name) for name in ("strain", "stress"))
    return AmplitudeSweep(
        storage_modulus=part.si("storage_modulus"),
        loss_modulus=part.si("loss_modulus"),
        strain=_optional(part, strain) if strain in full else None,
        stress=_optional(part, stress) if stress in full else None,
        angular_frequency=_frequency(part),
        **facts(part),
    )


def time_sweep(part: Part) -> Measurement:
    if part.has("temperature") and np.ptp(part.shape("temperature")) > _RAMP:
        return other(part, "it is a temperature sweep")
    part, time = clocked(part, *_MODULI, most_lost=_MOST_LOST)
    return TimeSweep(
        time=time,
        storage_modulus=part.si("storage_modulus"),
        loss_modulus=part.si("loss_modulus"),
        angular_frequency=_frequency(part),
        **facts(part),
    )


def _frequency(part: Part) -> float | None:
    if part.has("angular_frequency") and _optional(part, "angular_frequency") is not None:
        return part.level("angular_frequency")
    return None


def _optional(part: Part, quantity: str) -> Array | None:
    """No fit rests on these sweeps, so a unit in doubt costs a column rather than the file."""
    try:
        return part.si(quantity)
    except InputError as doubt:
        part.note("column_unused", str(doubt).replace(part.place, part.source.file, 1))
        return None
