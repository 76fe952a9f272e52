"""Quantities that a table lacks, made from those that it has."""

import numpy as np

from rheoid.measurements import Array
from rheoid.readers.meaning.motion import thinned
from rheoid.readers.meaning.parts import Part, words

_SAME = 0.02


def add_moduli(part: Part) -> None:
    """G' and G'' from a magnitude and a phase, or from one of them and the phase."""
    storage, loss = part.has("storage_modulus"), part.has("loss_modulus")
    if (storage and loss) or not (part.has("phase_angle") or part.has("loss_factor")):
        return
    if part.has("complex_modulus"):
        size = part.si("complex_modulus")
    elif part.has("complex_viscosity") and part.has("angular_frequency"):
        size = part.si("complex_viscosity") * part.si("angular_frequency")
    elif storage:
        size = _ratio(part.si("storage_modulus"), np.cos(_phase(part)))
    elif loss:
        size = _ratio(part.si("loss_modulus"), np.sin(_phase(part)))
    else:
        return
    if not storage:
        part.add("storage_modulus", size * np.cos(_phase(part)))
    if not loss:
        part.add("loss_modulus", size * np.sin(_phase(part)))


def _phase(part: Part) -> Array:
    if part.has("phase_angle") and (part.knows_angle("phase_angle") or not part.has("loss_factor")):
        return part.si("phase_angle")
    return np.arctan(part.si("loss_factor"))


def add_frequency(part: Part) -> None:
    """The angular frequency is |G*| / |eta*|."""
    needed = ("storage_modulus", "loss_modulus", "complex_viscosity")
    if part.has("angular_frequency") or not all(map(part.knows, needed)):
        return
    storage, loss, viscosity = map(part.si, needed)
    frequency = _ratio(np.hypot(storage, loss), viscosity)
    if not len(found := frequency[np.isfinite(frequency)]):
        return
    if np.ptp(found) < _SAME * np.median(found):  # One setting, blurred by the rounding of three.
        frequency = np.full(len(part), float(f"{np.median(found):.5g}"))
    part.add("angular_frequency", frequency)
    part.note(
        "frequency_derived",
        f"{part.source.file}: there is no frequency column, so it is taken as |G*| / |eta*|.",
    )


def add_motion(part: Part) -> None:
    """Stress from torque; and strain or shear rate from the viscosity, the speed or the angle."""
    if not (part.has("stress") or part.has("viscosity")):
        convert(part, "stress", "torque")
    if part.has("strain") or part.has("shear_rate"):
        return
    if part.has("stress") and part.knows("viscosity"):
        part.add("shear_rate", _ratio(part.si("stress"), part.si("viscosity")))
        part.note(
            "rate_derived",
            f"{part.place}: there is no shear rate, so it is taken as stress over viscosity.",
        )
        return
    convert(part, "shear_rate", "velocity")
    convert(part, "strain", "displacement")


def convert(part: Part, quantity: str, raw: str) -> None:
    """Add `quantity`, if the part has `raw` and the file states or shows the constant."""
    if not part.knows(raw):
        return
    torque, apparatus = raw == "torque", part.hints.apparatus
    if torque:
        stated = apparatus.stress_constant
    else:
        stated = part.level("strain_constant") or apparatus.strain_constant_at(part.level("gap"))
    if not (constant := stated or _shown(part, torque)):
        return
    part.add(quantity, part.si(raw) * constant)
    part.note(
        "constant_applied",
        f"{part.source.file}: where there is no {words(quantity)}, it is taken as "
        f"{part.column(raw).label} times {constant:.5g} {'Pa/(N m)' if torque else 'per rad'}, "
        + ("as the file states." if stated else "as in the file's other rows.")
        + " Torque is not corrected for inertia." * torque,
    )


def _shown(part: Part, torque: bool) -> float | None:
    """The constant in the steps that hold both columns, if they all agree."""
    found = []
    gap = part.level("gap")
    for peer in part.peers:
        if peer.hints.apparatus != part.hints.apparatus:
            continue
        if torque:
            # An oscillation's stress is corrected for inertia, and its torque is not.
            pairs = [] if peer.has("storage_modulus") else [("stress", "torque")]
        elif gap and abs((peer.level("gap") or gap) / gap - 1) > _SAME / 2:
            continue
        else:
            pairs = [("shear_rate", "velocity"), ("strain", "displacement")]
            pairs += [
                ("strain_amplitude", raw) for raw in ("displacement_amplitude", "displacement")
            ]
        found += [ratio for pair in pairs if (ratio := _steady_ratio(peer, *pair))]
    return float(np.median(found)) if found and np.ptp(found) < _SAME * min(found) else None


def _steady_ratio(part: Part, quantity: str, raw: str) -> float | None:
    values, raws = part.peek(quantity), part.peek(raw)
    if values is None or raws is None:
        return None
    ratios = _ratio(thinned(values), thinned(raws))
    if len(ratios := ratios[ratios > 0]) < 3:
        return None
    middle = float(np.median(ratios))
    return middle if np.mean(np.abs(ratios / middle - 1) < _SAME) > 0.8 else None


def _ratio(above: Array, below: Array) -> Array:
    return above / np.where(below == 0, np.nan, below)
