"""From a file to the records that a result keeps, and from those back to measurements."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rheoid.errors import InputError
from rheoid.infer.series import thinned
from rheoid.measurements import FrequencySweep, Measurement, Note, Source, Waveform
from rheoid.results.monitoring import Pairs, Record, Sweep, ThreeTone
from rheoid.signals.inertia import inertia_from
from rheoid.signals.maps.channels import Channels
from rheoid.signals.maps.extraction import extract
from rheoid.workflows.conditions import STATED_INERTIA
from rheoid.workflows.inputs import as_messages, doubts_in, file_names, read_items
from rheoid.workflows.monitoring.ages import Ages
from rheoid.workflows.options import Select

MOST_FREQUENCIES = 60
_COMPLEX = "amplitudes", "linear", "linear_errors", "third", "third_errors"


def pairs(values: np.ndarray) -> Pairs:
    return list(zip(values.real.tolist(), values.imag.tolist(), strict=True))


def complex_from(given: Pairs) -> np.ndarray:
    return np.array(given) @ [1, 1j]


def channels_of(stored: ThreeTone) -> Channels:
    fields = dict(stored)
    fields.update({name: complex_from(fields[name]) for name in _COMPLEX})
    return Channels(**fields)


def sweep_of(stored: Sweep) -> FrequencySweep:
    storage, loss = np.transpose(stored.moduli)
    frequency = np.array(stored.angular_frequency)
    return FrequencySweep(angular_frequency=frequency, storage_modulus=storage, loss_modulus=loss)


def read_records(
    item: Any, number: int, ages: Ages, columns: Sequence[str], select: Select
) -> tuple[list[Record], list[str]]:
    """The sweeps and three-tone tests in a file or record, and why any others are unusable.

    `number` is its place among those given, which tells data frames apart.
    """
    path = item if isinstance(item, Path) else None
    found = read_items([item], columns, select)[0]
    tests = [each for each in found if isinstance(each, Waveform | FrequencySweep)]
    if not tests:
        raise InputError(
            f"{file_names(found)}: holds no frequency sweep or three-tone record. Run inspect to "
            "see how it was read."
        )
    records, faults = [], []
    for test in tests:
        if not path and test.source.file.startswith("table "):
            test = replace(test, source=Source(f"table {number}", test.source.step))
        try:
            records.append(_record(test, path, ages))
        except InputError as fault:
            faults.append(str(fault))
    return records, faults


def _record(test: Waveform | FrequencySweep, path: Path | None, ages: Ages) -> Record:
    age, notes = ages.of(path, test), doubts_in([test])
    if age.basis == "clock":
        notes += [note for note in test.notes if note.code == "date_ambiguous"]
    name = f"{path.absolute().parent.name}/{test.name}" if path else test.name
    stated = test.geometry.inertia
    inertia = None if stated is None else (stated, STATED_INERTIA * stated)
    data: dict[str, Any] = {}
    if isinstance(test, FrequencySweep):
        inertia = inertia_from(test) or inertia
        data["sweep"] = _sweep(test, notes)
    else:
        channels = extract(test)
        fields = {key: getattr(channels, key) for key in ThreeTone.model_fields}
        data["channels"] = fields | {key: pairs(fields[key]) for key in _COMPLEX}
        notes += [Note(note.code, f"{name}: {note.message}") for note in channels.notes]
    return Record(
        name=name,
        path=str(path.resolve()) if path else "",
        sha256=_digest(test),
        age=age.seconds,
        started=age.started,
        basis=age.basis,
        temperature=test.temperature,
        inertia=inertia,
        warnings=as_messages(notes),
        **data,
    )


def _sweep(test: FrequencySweep, notes: list[Note]) -> Sweep:
    rows = np.flatnonzero(test.loss_modulus > 0)
    if len(np.unique(test.angular_frequency[rows])) < 3:
        raise InputError(
            f"{test.name}: fewer than three frequencies have a positive G''. Check the columns."
        )
    if lost := len(test.loss_modulus) - len(rows):
        notes.append(Note("left_out", f"{test.name}: {lost} points with no G'' are left out."))
    rows = rows[thinned(len(rows), MOST_FREQUENCIES)]
    moduli = test.storage_modulus[rows] + 1j * test.loss_modulus[rows]
    return Sweep(angular_frequency=test.angular_frequency[rows].tolist(), moduli=pairs(moduli))


def _digest(test: Measurement) -> str:
    return hashlib.sha256(b"".join(each.tobytes() for each in test.arrays.values())).hexdigest()
