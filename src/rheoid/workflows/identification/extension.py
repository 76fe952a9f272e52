"""Take the files that the user says are of extension as such. A file does not say so itself."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rheoid.errors import InputError
from rheoid.measurements import Measurement, Other, Startup, Waveform
from rheoid.results import Input
from rheoid.workflows.inputs import Data, gather


def gather_with_extension(
    data: Data, extension: Sequence[str | Path], columns: Sequence[str], select: Sequence[str]
) -> tuple[list[Measurement], list[Input]]:
    """As `gather`. The files are read together, so that `columns` and `select` span them all."""
    if not extension:
        return gather(data, columns, select)
    if isinstance(extension, str) or not all(isinstance(f, str | os.PathLike) for f in extension):
        raise InputError("Give extension as a list of paths. A record states its own flow.")
    single = isinstance(data, str | Mapping) or getattr(data, "ndim", None) == 2
    items = list(data) if isinstance(data, Iterable) and not single else [data]
    names = {Path(file).name for file in extension}
    for item in items:
        if isinstance(item, str | os.PathLike) and Path(item).name in names:
            raise InputError(
                f"{Path(item).name}: is given as both shear and extension. "
                "Give it once or, if they are two files, rename one."
            )
    records, inputs = gather([*items, *extension], columns, select)
    return [_stretched(r) if r.source.file in names else r for r in records], inputs


def _stretched(record: Measurement) -> Measurement:
    match record:
        case Waveform():
            return replace(record, flow="planar")
        case Startup():
            return replace(record, flow="uniaxial")
        case Other():
            return record
    raise InputError(
        f"{record.name}: is a {record.kind.replace('_', ' ')}, and --extension takes start-ups "
        "and waveforms. Leave it out with --select, or give it without --extension if it is shear."
    )
