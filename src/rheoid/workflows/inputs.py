"""Gather a job's measurements from files and records, at one temperature."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import ZERO_CELSIUS, FlowCurve, Measurement, Note, Startup, Waveform
from rheoid.results import Input, Message

# A path, a record, a data frame, a mapping of headers to columns, or a 2-D array.
Item: TypeAlias = Any
Data: TypeAlias = Item | Iterable[Item]

SAME_TEMPERATURE = 1.0  # kelvin
STATED_INERTIA = 0.015  # the relative error in one that a header or a user states
# The readers' notes that bear on trust in a result.
DOUBTS = "columns_disagree", "numbers_damaged", "not_from_rest", "test_skipped", "temperature_drift"
_NOT_DATA = re.compile(r"[.~].*|thumbs\.db|desktop\.ini", re.IGNORECASE)


def gather(
    data: Data, columns: Sequence[str], select: Sequence[str] = ()
) -> tuple[list[Measurement], list[Input]]:
    """The records given, and those selected from the files and tables given; each file's hash."""
    items = as_items(data)
    records = [item for item in items if isinstance(item, Measurement)]
    if sources := [item for item in items if not isinstance(item, Measurement)]:
        from rheoid.readers import read_all

        records += read_all(sources, columns, select)
    inputs: dict[str, Input] = {}
    for path in (Path(item) for item in items if isinstance(item, str | os.PathLike)):
        if (digest := (marked := fingerprint(path)).sha256) in inputs:
            raise InputError(
                f"{path.name}: the same data as {inputs[digest].file}, which would count twice. "
                "Give it once."
            )
        inputs[digest] = marked
    return records, list(inputs.values())


def as_items(data: Data) -> list[Item]:
    items = [data] if _is_item(data) or not isinstance(data, Iterable) else list(data)
    if not items or not all(map(_is_item, items)):
        raise InputError("Give file paths, data frames, or records such as rheoid.Waveform.")
    return items


def inside(folder: Path) -> list[Path]:
    """What a folder holds, in the order of a file manager, less what programs leave there."""
    try:
        paths = [path for path in folder.iterdir() if not _NOT_DATA.fullmatch(path.name)]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Check the path.") from None
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))


def fingerprint(path: Path) -> Input:
    with path.open("rb") as file:
        return Input(file=path.name, sha256=hashlib.file_digest(file, "sha256").hexdigest())


def file_names(records: Iterable[Measurement]) -> str:
    return ", ".join(dict.fromkeys(record.source.file or record.name for record in records))


def as_messages(notes: Iterable[Note]) -> list[Message]:
    """Each note once, in its stored shape."""
    return [Message(code=note.code, message=note.message) for note in dict.fromkeys(notes)]


def _is_item(item: object) -> bool:
    known = isinstance(item, str | os.PathLike | Measurement | Mapping)
    return known or getattr(item, "ndim", None) == 2


def in_geometry(records: Sequence[Measurement], kind: Any) -> tuple[list[Measurement], list[Note]]:
    """The records, each with the geometry given, or its own, or else the one the others share."""
    if kind not in (None, "plate", "cone", "cylinder"):
        raise InputError(
            f"No geometry is called '{kind}'. Give --geometry plate, cone or cylinder."
        )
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


def is_at(record: Measurement, kelvin: float | None) -> bool:
    """Whether the record could be at this temperature."""
    return not (
        kelvin and record.temperature and abs(record.temperature - kelvin) > SAME_TEMPERATURE
    )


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
        if not 0 < kelvin < 5000:
            raise InputError(
                f"--temperature {celsius:g} is impossible. Give it in degrees Celsius."
            )
        if stated and abs(found - kelvin).min() > SAME_TEMPERATURE:
            raise InputError(
                f"{files}: no test is at {celsius:g} °C. Give --temperature one of {listed}."
            )
    kept = [r for r in records if is_at(r, kelvin)]
    silent = (r for r in kept if r.temperature is None)
    degrees = f"{kelvin - ZERO_CELSIUS:.3g} °C"
    notes = [
        Note("temperature_assumed", f"{name} states no temperature; taken as {degrees}.")
        for name in dict.fromkeys(r.source.file or r.name for r in silent)
    ]
    if unused := sum(r not in kept for r in stated):
        notes.append(Note("other_temperatures", f"Tests not at {degrees} are left out: {unused}."))
    return kept, kelvin, notes
