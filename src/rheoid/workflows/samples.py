"""Sort files into samples."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rheoid.errors import InputError
from rheoid.measurements import Measurement
from rheoid.workflows.files import Data, as_items, inside, is_folder

MAX_SAMPLES = 100_000


def sort_samples(data: Data, group: str | None, out: Iterable[Path] = ()) -> dict[str, list[Any]]:
    """Each sample's files or records, by name. `out` are paths that hold no data.

    A file is a sample, and so is a folder inside a folder that is given. Names in which `group`
    finds the same text are one sample.
    """
    skipped = {path.resolve() for path in out}

    def files(item: Any) -> list[Any]:
        if is_folder(item):
            return [path for path in inside(item) if path.resolve() not in skipped]
        return [item]

    if isinstance(data, Mapping) and any(_is_source(each) for each in data.values()):
        given = {str(name): as_items(each) for name, each in data.items()}
        return {name: [f for item in items for f in files(item)] for name, items in given.items()}
    found: dict[Any, tuple[str, list[Any]]] = {}
    for number, item in enumerate(as_items(data), 1):
        if not isinstance(item, Path):
            named = isinstance(item, Measurement) and item.source.file
            found[number] = item.name if named else f"sample {number}", [item]
            continue
        for path in files(item):
            own, place = files(path), path.resolve()
            # An empty folder is a sample that was forgotten, unless it is the one for the results.
            if place not in skipped and (own or all(each.parent != place for each in skipped)):
                found[place] = str(path), own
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


def _grouped(name: str, pattern: str) -> str:
    try:
        match = re.search(pattern, name)
    except re.error as error:
        raise InputError(f"--group {pattern}: {error}. Give a regular expression.") from None
    return (match and match[match.lastindex or 0]) or name


def check_not_empty(name: str, items: Sequence[Any]) -> None:
    if not items:
        raise InputError(
            f"{name}: this folder holds no files. Put the sample's in it, or remove it."
        )
