"""Take the files that the user says are of extension as such. A file does not say so itself."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rheoid.errors import InputError
from rheoid.measurements import Measurement, Other, Startup, Waveform
from rheoid.results import Input
from rheoid.workflows.files import Data, sources
from rheoid.workflows.inputs import read_items
from rheoid.workflows.options import Select


def gather_with_extension(
    data: Data, extension: Sequence[str | Path], columns: Sequence[str], select: Select
) -> tuple[list[Measurement], list[Input], list[str]]:
    """As `gather`, and the names of the files of extension.

    The files are read together, so that `columns` and `select` span them all.
    """
    items, pulled = sources(data), sources(extension) if extension else []
    files = [item for item in pulled if isinstance(item, Path)]
    if isinstance(data, str | os.PathLike) and not Path(data).is_file():
        # A folder or a pattern may take in the files of extension too.
        places = {file.resolve() for file in files}
        items = [i for i in items if not (isinstance(i, Path) and i.resolve() in places)]
    names = [file.name for file in files]
    for item in items:
        if isinstance(item, Path) and item.name in names:
            raise InputError(
                f"{item.name}: is given as both shear and extension. "
                "Give it once or, if they are two files, rename one."
            )
    records, inputs = read_items([*items, *pulled], columns, select)
    return [_stretched(r) if r.source.file in names else r for r in records], inputs, names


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
