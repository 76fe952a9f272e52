"""Place records in time, and sort them into series that are each of one sample."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import combinations, count, groupby
from pathlib import Path

import numpy as np

from rheoid.infer.glass.targets import Inertia
from rheoid.measurements import ZERO_CELSIUS, Note
from rheoid.results.monitoring import Record
from rheoid.signals.maps.amplitudes import same_material
from rheoid.workflows.conditions import SAME_TEMPERATURE, STATED_INERTIA
from rheoid.workflows.monitoring.records import channels_of

FIRST_SWEEPS = 3  # give the inertia, so that later ones do not change every fit
DISTINCT = 1.5  # times: amplitudes that were meant to be combined differ by more
LEAST_ERROR = 0.003  # in an inertia that is carried from one test to another


@dataclass(frozen=True)
class Group:
    """Records that are fitted together."""

    time: float
    series: str
    records: list[Record]


def shared_inertia(records: Sequence[Record], stated: float | None) -> Inertia | None:
    if stated is not None:
        return Inertia(stated, STATED_INERTIA * stated)
    known = [each.inertia for each in records if each.inertia and each.sweep][:FIRST_SWEEPS]
    if not known:
        return None
    value, error = np.median(known, axis=0).tolist()
    return Inertia(value, max(error, LEAST_ERROR * value))


def group(records: Sequence[Record], inertia: Inertia | None) -> tuple[list[Group], list[Note]]:
    """Groups in order of time. Tests at one age are joined only if all such pairs agree."""
    timed, notes = _timed(records)
    together: dict[tuple[int, bool], list[Record]] = defaultdict(list)
    for time, record in timed:
        together[round(time), bool(record.sweep)].append(record)
    mixed = set()
    for (time, is_sweep), those in sorted(together.items()):
        for a, b in combinations(those, 2):
            if doubt := _differ(a, b, inertia):
                mixed.add(is_sweep)
                message = f"At {time / 60:g} min, {a.name} and {b.name} are kept apart. {doubt}"
                notes.append(Note("different_samples", message))
            elif 1 / DISTINCT < _amplitude(a) / _amplitude(b) < DISTINCT:
                message = f"{a.name} and {b.name} are like tests of one age"
                message += f", {time / 60:g} min, and are fitted as one point. Check their ages."
                notes.append(Note("same_age", message))
    for is_sweep in {True, False} - mixed:
        kind = sorted((t, r.path) for t, r in timed if bool(r.sweep) == is_sweep)
        folders = [Path(path).parent for _, path in kind]
        alone = len({round(time) for time, _ in kind}) == len(kind)
        if alone and len(list(groupby(folders))) > len(set(folders)):
            mixed.add(is_sweep)
            message = "The ages in several folders interleave, so each is taken as its own sample."
            notes.append(Note("different_samples", message))
    stated = [each.temperature for each in records if each.temperature]
    if stated and np.ptp(stated) > SAME_TEMPERATURE:
        low, high = min(stated) - ZERO_CELSIUS, max(stated) - ZERO_CELSIUS
        message = f"The tests are from {low:.3g} to {high:.3g} °C, and x changes with temperature."
        notes.append(Note("several_temperatures", f"{message} Check that they belong together."))
    groups: dict[tuple[int, str], Group] = {}
    for time, record in sorted(timed, key=lambda pair: pair[0]):
        series = "sweeps" if record.sweep else "MAPS"
        if bool(record.sweep) in mixed:
            series += _label(record, [r for _, r in timed if bool(r.sweep) == bool(record.sweep)])
        key = round(time), series
        if key in groups and bool(record.sweep) in mixed:
            message = f"{record.name} is left out: it and another test of its age disagree."
            notes.append(Note("left_out", f"{message} Put each sample in a folder of its own."))
        else:
            groups.setdefault(key, Group(time, series, [])).records.append(record)
    return list(groups.values()), notes


def _timed(records: Sequence[Record]) -> tuple[list[tuple[float, Record]], list[Note]]:
    timed = [(each.age, each) for each in records if each.age is not None]
    clocked = [(each.started, each) for each in records if each.age is None and each.started]
    if not clocked:
        return timed, []
    origins = [r.started - timedelta(seconds=age) for age, r in timed if r.started]
    if timed and not origins:
        message = "has only a clock time, and the other tests only ages. Give --mixed or --age."
        return timed, [Note("left_out", f"{each.name} {message}") for _, each in clocked]
    origin = min(origins or [started for started, _ in clocked])
    timed += [((started - origin).total_seconds(), each) for started, each in clocked]
    message = "Times count from the first test. Give --mixed to make them the sample's ages."
    return timed, [] if origins else [Note("clock_times", message)]


def _differ(a: Record, b: Record, inertia: Inertia | None) -> str | None:
    if not (a.channels and b.channels):
        return "Two sweeps cannot be of one sample at one age."
    agreement = same_material(
        channels_of(a.channels), channels_of(b.channels), inertia.value if inertia else None
    )
    return None if agreement.same else agreement.message


def _label(record: Record, peers: Sequence[Record]) -> str:
    """What tells a sample from the others: its folder, or else its amplitude."""
    if len(folders := {Path(each.path).parent.parts for each in peers}) > 1:
        depth = next(n for n in count(1) if len({each[-n:] for each in folders}) == len(folders))
        return f" ({'/'.join(Path(record.path).parent.parts[-depth:])})"
    if not record.channels:
        return ""
    return f" at {_amplitude(record):.2g}" + " Pa" * (record.channels.control == "stress")


def _amplitude(record: Record) -> float:
    return float(np.linalg.norm(record.channels.amplitudes)) / 3**0.5 if record.channels else 0.0
