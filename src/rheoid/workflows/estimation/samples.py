"""Sort files into samples, and read each one."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rheoid.errors import InputError
from rheoid.measurements import ZERO_CELSIUS, FrequencySweep, Measurement, Waveform
from rheoid.results.estimates import Sample
from rheoid.results.estimator import Linear, Protocol
from rheoid.workflows.estimation.features import Observation
from rheoid.workflows.estimation.linear import fit_linear, only_sweep
from rheoid.workflows.estimation.observing import observe
from rheoid.workflows.inputs import (
    DOUBTS,
    Data,
    as_items,
    as_messages,
    at_temperature,
    file_names,
    gather,
    is_at,
)

MAX_SAMPLES = 100_000
_NOT_DATA = re.compile(r"[.~].*|thumbs\.db|desktop\.ini", re.IGNORECASE)


def sort_samples(data: Data, group: str | None, out: Iterable[Path] = ()) -> dict[str, list[Any]]:
    """Each sample's files or records, by name. `out` are paths that hold no data.

    A file is a sample, and so is a folder inside a folder that is given. Names in which `group`
    finds the same text are one sample.
    """
    if isinstance(data, Mapping) and all(_is_source(each) for each in data.values()):
        return {str(name): as_items(each) for name, each in data.items()}
    skipped = {path.resolve() for path in out}
    found: dict[Any, tuple[str, list[Any]]] = {}
    for number, item in enumerate(as_items(data), 1):
        if not isinstance(item, str | os.PathLike):
            named = isinstance(item, Measurement) and item.source.file
            found[number] = item.name if named else f"sample {number}", [item]
            continue
        for path in _inside(Path(item)) if Path(item).is_dir() else [Path(item)]:
            if (whole := path.resolve()) not in skipped:
                found[whole] = str(path), _inside(path) if path.is_dir() else [path]
    if not 0 < len(found) <= MAX_SAMPLES:
        raise InputError(f"{len(found)} samples were found. Give from 1 to {MAX_SAMPLES}.")
    short = [Path(name).name for name, _ in found.values()]
    unique = len(set(short)) == len(short)
    samples: dict[str, list[Any]] = {}
    for brief, (name, items) in zip(short, found.values(), strict=True):
        name = _grouped(brief, group) if group else brief if unique else name
        if not group and name in samples:
            name = f"{name} ({len(samples) + 1})"
        samples.setdefault(name, []).extend(items)
    return samples


def _is_source(given: Any) -> bool:
    """Whether a mapping's value is a sample, and not a column of numbers."""
    first = next(iter(given), None) if isinstance(given, list | tuple) else given
    return isinstance(first, str | os.PathLike | Measurement) or getattr(first, "ndim", 0) == 2


def _inside(folder: Path) -> list[Path]:
    try:
        paths = [path for path in folder.iterdir() if not _NOT_DATA.fullmatch(path.name)]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Check its permissions.") from None
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(20), p.name.lower()))


def _grouped(name: str, pattern: str) -> str:
    try:
        match = re.search(pattern, name)
    except re.error as error:
        raise InputError(f"--group {pattern}: {error}. Give a regular expression.") from None
    return (match and match[match.lastindex or 0]) or name


@dataclass(frozen=True)
class Reader:
    """Reads samples for a protocol. Linear properties that are `given` come before any sweep."""

    protocol: Protocol
    window: float
    error: float
    given: Linear | None
    reference: Linear | None
    columns: Sequence[str]
    select: Sequence[str]
    temperature: float | None

    def __call__(self, name: str, items: list[Any]) -> tuple[Sample, Observation | None]:
        known: dict[str, Any] = {"name": name}
        try:
            if not items:
                raise InputError(f"{name}: the folder is empty. Put the sample's files in it.")
            records, known["inputs"] = gather(items, self.columns, self.select)
            usable = [r for r in records if isinstance(r, Waveform | FrequencySweep)]
            tests, kelvin, _ = at_temperature(usable, self.temperature)
            if not (waveforms := [r for r in tests if isinstance(r, Waveform)]):
                raise InputError(
                    f"{file_names(records)}: holds no waveform. If it belongs with other files, "
                    "put each sample's in a folder of its own, or use --group or --together."
                )
            linear, known["basis"], error = self._linear(tests, waveforms[0])
            known["linear"] = linear.model_copy(
                update={"temperature": kelvin or linear.temperature}
            )
            seen, used = observe(waveforms, self.protocol, linear, self.window, error)
        except InputError as refusal:
            return Sample(refusal=str(refusal), **known), None
        doubts = (note for record in used for note in record.notes if note.code in DOUBTS)
        return Sample(warnings=as_messages(doubts), **known), seen

    def _linear(self, tests: Sequence[Measurement], first: Waveform) -> tuple[Linear, str, float]:
        if not self.given and any(isinstance(test, FrequencySweep) for test in tests):
            linear, misfit = fit_linear(only_sweep(tests, None), self.protocol)
            return linear, "own sweep", max(self.error, misfit / 2)
        if not (shared := self.given or self.reference):
            raise InputError(
                f"{first.name}: the sample's relaxation time and viscosity are not known. Save its "
                "frequency sweep with it, or give --sweep, or --relaxation-time and --viscosity."
            )
        if shared.temperature and first.temperature and not is_at(first, shared.temperature):
            own, theirs = (each - ZERO_CELSIUS for each in (first.temperature, shared.temperature))
            raise InputError(
                f"{first.name}: measured at {own:.3g} °C, and the sweep at {theirs:.3g} °C. Give a "
                "sweep at the same temperature, or use identify."
            )
        return shared, "given" if self.given else "reference", self.error
