"""The temperature and the instrument that a job's tests are taken to share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import ZERO_CELSIUS, FlowCurve, Measurement, Note, Startup, Waveform
from rheoid.results import digits
from rheoid.workflows.inputs import file_names
from rheoid.workflows.options import check_choice, check_range

SAME_TEMPERATURE = 1.0  # kelvin
BLOWING_CELSIUS = -50, 250  # so that any likely temperature in kelvin is refused
STATED_INERTIA = 0.015  # the relative error in one that a header or a user states


def check_conditions(celsius: float | None, geometry: str | None = None) -> None:
    check_range("temperature", celsius, -273, 4700, "degrees Celsius")
    check_choice("geometry", geometry, ("plate", "cone", "cylinder"))


def same_temperature(one: float | None, other: float | None) -> bool:
    """One that is not stated could be any."""
    return not (one and other) or abs(one - other) <= SAME_TEMPERATURE


def in_geometry(records: Sequence[Measurement], kind: Any) -> tuple[list[Measurement], list[Note]]:
    """The records, each with the geometry given, or its own, or else the one the others share."""
    stated = {(r.geometry.kind, r.geometry.radius_fraction) for r in records if r.geometry.kind}
    shared, fraction = stated.pop() if len(stated) == 1 else (None, 1.0)
    placed, notes = [], []
    for record in records:
        geometry, name = record.geometry, record.source.file or record.name
        if kind or not geometry.kind:
            own = geometry.radius_fraction if geometry.kind or kind else fraction
            geometry = replace(geometry, kind=kind or shared, radius_fraction=own)
        if isinstance(record, Waveform | FlowCurve | Startup):
            if not (kind or record.geometry.kind):
                taken = f"{shared}, like the other tests'" if shared else "giving a uniform strain"
                message = f"{name} states no geometry; taken as {taken}. Set it with --geometry."
                notes.append(Note("geometry_assumed", message))
            if geometry.kind == "plate":
                message = (
                    f"{name} is between parallel plates: the stress is integrated over the radius."
                )
                notes.append(Note("parallel_plates", message))
        placed.append(record if geometry == record.geometry else replace(record, geometry=geometry))
    return placed, notes


def at_temperature(
    records: Sequence[Measurement], celsius: float | None
) -> tuple[list[Measurement], float | None, list[Note]]:
    """The records at the temperature or with none stated, that temperature in K, and notes."""
    stated = [r for r in records if r.temperature is not None]
    found = np.array([r.temperature for r in stated])
    listed = ", ".join(f"{t:g}" for t in np.unique(np.round(found - ZERO_CELSIUS, 1) + 0.0))
    files = file_names(stated)
    if celsius is None:
        if not stated:
            return list(records), None, []
        if np.ptp(found) > SAME_TEMPERATURE:
            raise InputError(
                f"{files}: the tests are at several temperatures ({listed} °C), and a material "
                f"holds at one. Choose it, as in --temperature {listed.split(',')[0]}."
            )
        kelvin = float(found.mean())
    else:
        kelvin = celsius + ZERO_CELSIUS
        if stated and abs(found - kelvin).min() > SAME_TEMPERATURE:
            raise InputError(
                f"{files}: no test is at {celsius:g} °C. Give --temperature one of {listed}."
            )
    kept = [r for r in records if same_temperature(r.temperature, kelvin)]
    silent = (r for r in kept if r.temperature is None)
    taken = digits.celsius(kelvin)
    notes = [
        Note("temperature_assumed", f"{name} states no temperature; taken as {taken}.")
        for name in dict.fromkeys(r.source.file or r.name for r in silent)
    ]
    if unused := sum(r not in kept for r in stated):
        notes.append(Note("other_temperatures", f"Tests not at {taken} are left out: {unused}."))
    return kept, kelvin, notes
