"""Tests with a row for each condition: frequency sweeps and flow curves."""

import numpy as np

from rheoid.measurements import Array, FlowCurve, FrequencySweep, Measurement
from rheoid.readers.meaning.facts import facts, other
from rheoid.readers.meaning.motion import thinned
from rheoid.readers.meaning.parts import Part

_MOST_LOST = 0.5


def is_swept(values: Array) -> bool:
    """Whether the rows are at many different values, rather than dwelling on a few."""
    values = thinned(values)
    levels = np.sort(np.log(np.abs(values[np.isfinite(values) & (values != 0)])))
    distinct = len(np.unique(np.round(levels / 0.01)))
    if distinct < max(3, min(len(levels) / 5, 30)) or np.ptp(levels) < 0.2:
        return False
    dwell = (np.searchsorted(levels, levels + 0.03) - np.arange(len(levels))).max()
    return bool(dwell <= max(2, len(levels) / 3))


def sweeps_frequency(part: Part) -> bool:
    frequency = part.column("angular_frequency").values
    return is_swept(frequency) and not sweeps_amplitude(part)


def amplitudes(part: Part) -> dict[str, str]:
    """What holds an oscillation's `strain` and `stress`, or else the raw signals."""
    found = {
        name: quantity
        for name in ("strain", "stress")
        if (quantity := next(filter(part.has, (f"{name}_amplitude", name)), None))
    }
    raw = ("displacement_amplitude", "displacement", "torque_amplitude", "torque")
    return found or {quantity: quantity for quantity in filter(part.has, raw)}


def is_held(part: Part, quantity: str) -> bool:
    """Whether nearly all the rows are at one value."""
    if not part.has(quantity):
        return False
    middle = np.median(values := part.column(quantity).sample)
    return bool(np.mean(np.abs(values - middle) <= 0.05 * abs(middle)) > 0.9)


def sweeps_amplitude(part: Part) -> bool:
    """Whether the amplitude mostly moves, from one row to the next, at a fixed frequency."""
    fixed = np.ones(len(part) - 1, bool)
    if part.has("angular_frequency"):
        fixed = _steps(part.shape("angular_frequency")) < 0.01
    given = amplitudes(part).values()
    # As a sample ages, the amplitude that is not imposed moves too.
    if any(is_held(part, quantity) for quantity in given):
        return False
    least = 0.01 if len(given) > 1 else 0.05
    moving = [fixed & (_steps(part.shape(quantity)) > least) for quantity in given]
    return any(rows.sum() > len(fixed) / 2 for rows in moving)


def _steps(values: Array) -> Array:
    return np.abs(np.diff(values)) / (np.maximum(abs(values[1:]), abs(values[:-1])) + 1e-300)


def frequency_sweep(part: Part) -> Measurement:
    if not sweeps_frequency(part):
        return other(part, "its rows do not sweep the frequency")
    part = part.complete(["angular_frequency", "storage_modulus", "loss_modulus"], _MOST_LOST)
    part = part.drop(part.shape("angular_frequency") <= 0, "no positive frequency", _MOST_LOST)
    return FrequencySweep(
        angular_frequency=part.si("angular_frequency"),
        storage_modulus=part.si("storage_modulus"),
        loss_modulus=part.si("loss_modulus"),
        raw_phase=_raw_phase(part),
        **facts(part),
    )


def _raw_phase(part: Part) -> Array | None:
    """The raw phase where it is complete and its unit is sure; a sweep can do without it."""
    whole = part.has("raw_phase") and part.column("raw_phase").count == len(part)
    return part.si("raw_phase") if whole and part.knows_angle("raw_phase") else None


def response(part: Part) -> str:
    """The quantity that the stress is taken from."""
    return "stress" if part.has("stress") or not part.has("viscosity") else "viscosity"


def stress(part: Part, rate: Array) -> Array:
    if response(part) == "viscosity":
        return part.si("viscosity") * rate
    values = part.si("stress")
    if part.has("viscosity", 0.5) and (scale := part.column("viscosity").scale):
        implied = abs(scale.apply(part.column("viscosity").values) * rate)
        rows = (implied > 0) & (values != 0)
        if rows.any() and not 0.5 < (ratio := np.median(abs(values[rows]) / implied[rows])) < 2:
            part.note(
                "columns_disagree",
                f"{part.place}: the stress is about {float(f'{ratio:.1g}'):g} times the viscosity "
                "times the shear rate. Check their units, and correct them with --column.",
            )
    return values


def flow_curve(part: Part) -> Measurement:
    if not is_swept(part.column("shear_rate").values):
        return other(part, "its rows do not sweep the shear rate")
    part = part.complete(["shear_rate", response(part)], _MOST_LOST)
    # Shear the other way round is the same flow.
    rate, signal = part.shape("shear_rate"), part.shape(response(part))
    lost = (rate * np.median(rate) <= 0) | (signal * np.median(signal) <= 0)
    part = part.drop(lost, "a shear rate or stress that is zero or of the wrong sign", _MOST_LOST)
    if "ramp" in part.title.lower():
        part.note(
            "flow_ramp",
            f"{part.place}: a ramp is read as a steady flow curve, which holds only if it was "
            "slow beside the material's relaxation.",
        )
    rate = np.abs(part.si("shear_rate"))
    return FlowCurve(shear_rate=rate, stress=np.abs(stress(part, rate)), **facts(part))
