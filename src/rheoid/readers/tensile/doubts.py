"""What makes a stretch curve unfit to use, or worth a note."""

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import Array
from rheoid.readers.meaning.facts import note_drift, temperature_moves
from rheoid.readers.meaning.parts import Part

_NEAR_REST, _FAR_FROM_REST = 0.03, 0.2  # True strain.
_PRELOAD = 0.25  # Of the peak stress.
_RAMP = 15.0  # K. Fast drawing warms a sample by several.
_OTHER_UNIT = 50


def check_rest(part: Part, first: Array, second: Array, stress: Array) -> None:
    start = max(first[0], second[0], key=lambda stretch: abs(np.log(stretch)))
    peak, strain = np.abs(stress).max(), abs(np.log(start))
    state = f"{part.place}: the curve starts at a stretch of {start:.4g} and {stress[0]:.3g} Pa"
    if strain > _FAR_FROM_REST:
        raise InputError(
            f"{state}, far from rest, and the stress depends on how it got there. Give the whole "
            "test in the order measured, or correct the column's measure and unit with --column."
        )
    if strain > _NEAR_REST or abs(stress[0]) > _PRELOAD * peak:
        part.note("not_from_rest", f"{state}, not at rest. Check for a preload or missing rows.")


def check_units(part: Part, stretches: tuple[Array, Array], stresses: tuple[Array, Array]) -> None:
    """Each stress goes roughly with its stretch over that of the thickness, which is unloaded."""
    drives = np.abs(np.log(np.array(stretches) * stretches[0] * stretches[1])).max(axis=1)
    peaks = np.abs(stresses).max(axis=1)
    weak = int(peaks.argmin())
    if drives[weak] > 0.4 * drives.max() and peaks.max() > _OTHER_UNIT * peaks[weak]:
        raise InputError(
            f"{part.place}: the stress reaches {peaks[0]:.3g} Pa in direction 1 and {peaks[1]:.3g} "
            "Pa in direction 2, though both are loaded, so they seem to be in different units. "
            "Correct the unit with --column, or leave a stress that was not measured blank."
        )


def one_temperature(part: Part, kelvin: Array | None) -> float | None:
    if kelvin is None or not np.ptp(kelvin):
        return None if kelvin is None else float(kelvin[0])
    low, middle, high = np.percentile(kelvin, [2, 50, 98])
    if high - low > _RAMP:
        raise InputError(
            f"{temperature_moves(part, low, high)}, and a curve has one temperature. Tell separate "
            "tests apart with a 'curve' column, or choose one, as in "
            f"--set temperature={middle:.0f}K."
        )
    note_drift(part, low, high)
    return float(middle)
