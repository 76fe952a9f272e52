"""A result's files."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from rheoid.errors import InputError
from rheoid.results.folder import write_files
from rheoid.results.summary import Summarised

# Each module has `FILES`, every name that it may write, and `files`, their texts for a result.
_WRITERS = {
    "Batch": "batch",
    "Blow": "blow.files",
    "Design": "design",
    "Estimates": "estimates",
    "Estimator": "estimator",
    "Identification": "identify.files",
    "Laos": "laos.files",
    "Material": "material",
    "Monitoring": "monitoring.files",
    "Reproduction": "reproduction",
    "RigCurves": "rig",
    "SolidFit": "solid",
    "SolidMaterial": "material",
}


def save(
    result: Summarised | Sequence[Summarised], folder: str | Path, *, overwrite: bool = False
) -> list[Path]:
    """Write a result's files, as its command does, and return their paths.

    A material and the estimators from `train` are saved in the same way.
    """
    texts: dict[str, str] = {}
    results: Sequence[Any] = result if isinstance(result, list | tuple) else [result]
    for each in results:
        own = files_of(each)
        if shared := [name for name in own if name in texts]:
            raise InputError(f"Two of these would share {shared[0]}. Save each to its own folder.")
        texts |= own
    written = write_files(folder, texts, overwrite)
    if overwrite:  # or an earlier run's extra laws and frames would pass for this one's
        for name in {name for each in results for name in file_names(type(each))} - texts.keys():
            with suppress(OSError):
                Path(folder, name).unlink()
    return written


def files_of(result: object) -> dict[str, str]:
    return _writer(type(result)).files(result)


def file_names(kind: type[Summarised]) -> Sequence[str]:
    return _writer(kind).FILES


def _writer(kind: type) -> ModuleType:
    if kind.__name__ not in _WRITERS:
        raise InputError(
            f"A {kind.__name__} has no files to write. Give a result, a material or estimators."
        )
    return import_module(f"rheoid.report.{_WRITERS[kind.__name__]}")
