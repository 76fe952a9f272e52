"""A blowing rig's tables, as named columns in SI units. No unit is ever assumed."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rheoid.errors import InputError
from rheoid.readers.layout import files
from rheoid.readers.layout.finding import find_tables
from rheoid.readers.layout.frames import frame_table
from rheoid.readers.layout.tables import Table
from rheoid.readers.words import units
from rheoid.readers.words.options import listed
from rheoid.readers.words.vocabulary import unbracket

_STRETCHES = {
    f"{measure}_{axis}": ("", f"({names})_{measure}|{measure}_({names})")
    for measure in ("stretch", "true_strain", "engineering_strain")
    for axis, names in ((1, "1|axial|meridional"), (2, "2|hoop"))
}
# Each quantity's SI unit, and its other names.
QUANTITIES = {
    "time": ("s", "t"),
    "pressure": ("Pa", "p|(gauge|cavity)_pressure"),
    "rod_force": ("N", "f|force|load"),
    "point": ("", "node|id|point_id"),
    "r": ("m", "radius"),
    "z": ("m", "height"),
    "thickness": ("m", "wall_thickness"),
    **_STRETCHES,
}
_HEADER = re.compile(r"(.*?)\s*(?:[\[(](.*)[\])]|/(.*))?", re.DOTALL)

Columns = dict[str, np.ndarray]


def read_rig(sources: Sequence[Any], columns: Sequence[str] = ()) -> list[tuple[str, Columns]]:
    """Each table's name, and the columns in it that are understood."""
    pairs = (text.rpartition("=") for text in listed(columns))
    options = {key.strip().lower(): new for key, _, new in pairs}
    unused, found = set(options), []
    for name, table in _tables(sources):
        known: Columns = {}
        headers = zip_longest(table.columns, table.header.names, table.header.units)
        for number, (column, header, below) in enumerate(headers, 1):
            bare, unit = _split(header or "")
            keys = {str(number), f"{name}:{number}", bare, f"{name}:{bare}", header or ""}
            for key in options.keys() & {each.lower() for each in keys}:
                unused.discard(key)
                bare, given = _split(options[key])
                unit = given or unit
                if not _quantity(bare):
                    raise InputError(f"--column {key}: choose from {', '.join(QUANTITIES)}.")
            if column is None or not (quantity := _quantity(bare)):
                continue
            place, target = f"{name}, column {number}", QUANTITIES[quantity][0]
            unit = unit or unbracket(below or "")
            if quantity in known:
                raise InputError(f"{place}: this is a second {quantity}. Rename one of them.")
            if not (scale := units.scale(unit, target)):
                cause = f"'{unit}' is no unit of {quantity}" if unit else f"{quantity} has no unit"
                raise InputError(
                    f"{place}: {cause}. Put one in the header, or give "
                    f"--column '{name}:{number}={quantity}[UNIT]'."
                )
            words = table.labels.get(number - 1) if quantity == "point" else None
            known[quantity] = scale.apply(column.values) if words is None else words.astype(str)
        found.append((name, known))
    if unused:
        raise InputError(f"--column {min(unused)}: no column has this name or number.")
    return found


def _tables(sources: Sequence[Any]) -> Iterator[tuple[str, Table]]:
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | PathLike):
            path = Path(source)
            for sheet in files.load(path):
                yield from ((path.name, table) for table in find_tables(sheet, path.name))
        else:
            yield f"table {number}", frame_table(source, f"table {number}")


def _split(header: str) -> tuple[str, str]:
    match = _HEADER.fullmatch(header.strip())
    return (match[1], (match[2] or match[3] or "").strip()) if match else (header, "")


def _quantity(name: str) -> str | None:
    plain = re.sub(r"[\s-]+", "_", name.lower())
    return next(
        (q for q, (_, also) in QUANTITIES.items() if re.fullmatch(f"{q}|{also}", plain)), None
    )
