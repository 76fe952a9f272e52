"""The stretch and the stress in each direction, in whichever measure a table gives them."""

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import Array
from rheoid.readers.meaning.parts import Part, words

_MEASURES = {
    "strain": ("stretch", "true_strain", "nominal_strain"),
    "stress": ("true_stress", "nominal_stress", "stress"),
}
_MOST_FRACTION = {"true_strain": 3, "nominal_strain": 10}  # More may well be in percent.
_NEAR = 0.1


def given(part: Part, kind: str, direction: int) -> str | None:
    """The quantity that gives the `strain` or `stress`. An unstated measure is refused."""
    stated = [name for m in _MEASURES[kind] if part.has(name := f"{m}_{direction}")]
    unstated = [f"tensile_{kind}_{direction}", *[kind] * (direction == 1)]
    own = f"stress_{direction}"
    # `stress_1` is true in rheoid's own form, but beside a strain it could be anyone's.
    strains = part.has("true_strain_1") or part.has("nominal_strain_1")
    if own in stated and strains and not part.column(own).option:
        stated.remove(own)
        unstated.append(own)
    if stated:
        return min(stated, key=lambda name: not part.column(name).option)
    if not (quantity := next(filter(part.has, unstated), None)):
        return None
    column = part.column(quantity)
    unit = column.unit or "UNIT"
    true, nominal = (
        part.option(column, f"{measure}_{kind}_{direction}", unit)
        for measure in ("true", "nominal")
    )
    raise InputError(
        f"{part.place}: this looks like a tensile test, and {column.label} does not say whether "
        f"the {kind} is true or nominal (engineering). Add {true} or {nominal}. "
        f"If the test is in shear, add {part.option(column, f'shear_{kind}', unit)}."
    )


def stretch(part: Part, quantity: str) -> Array:
    measure, direction = quantity.rsplit("_", 1)
    column = part.column(quantity)
    if column.unit is None and np.abs(column.values).max() <= _MOST_FRACTION.get(measure, np.inf):
        part.settle(quantity, "-", "assumed")
    values = part.si(quantity)
    if abs(values[0] - (measure != "stretch")) < _NEAR:
        others = ("nominal_strain", "true_strain") if measure == "stretch" else ("stretch",)
        ways = (part.option(column, f"{other}_{direction}", column.unit or "-") for other in others)
        raise InputError(
            f"{part.place}: {column.label} starts at {values[0]:.3g}, so it looks like a "
            f"{'strain' if measure == 'stretch' else 'stretch'}, not a {words(measure)}: at rest "
            f"a stretch is 1 and a strain is 0. Add {' or '.join(ways)}."
        )
    if measure == "true_strain":
        if np.abs(values).max() > 5:
            raise InputError(
                f"{part.place}: {column.label} reaches {np.abs(values).max():.3g}, too much for a "
                f"true strain. If it is in percent, add {part.option(column, quantity, '%')}."
            )
        return np.exp(values)
    values = values + (measure == "nominal_strain")
    if len(bad := np.flatnonzero(values <= 0)):
        raise InputError(
            f"{part.place}, row {part.rows[bad[0]]}: {column.label} gives a stretch of "
            f"{values[bad[0]]:.3g}, and a stretch is positive. Correct that row, or the column's "
            "measure and unit with --column."
        )
    return values


def rough_stretch(part: Part) -> Array:
    """How far from rest each row is, as a share of the most, in any measure and unit."""
    away = np.zeros(len(part))
    for quantity in filter(None, (given(part, "strain", direction) for direction in (1, 2))):
        away = np.maximum(away, np.abs(part.shape(quantity) - quantity.startswith("stretch")))
    return away / max(away.max(), 1e-300)
