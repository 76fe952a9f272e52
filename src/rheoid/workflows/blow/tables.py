"""A case's tables, written in it or in CSV files."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import Array
from rheoid.results.case import Table

MOST_ROWS = 100_000
COLUMNS = {
    "preform.profile": ("r_inner [mm]", "z_inner [mm]", "r_outer [mm]", "z_outer [mm]"),
    "preform.temperature_C": ("z [mm]", "temperature [C]"),
    "rod.travel_table": ("time [s]", "travel [mm]"),
    "mould.contour": ("r [mm]", "z [mm]"),
}


def numbers(table: Table, key: str) -> Array:
    """The values[row, column], with no row twice running. A header can reorder the columns."""
    names = COLUMNS[key]
    rows = _read(Path(table), key, names) if isinstance(table, str) else table
    if not 2 <= len(rows) <= MOST_ROWS or any(len(row) != len(names) for row in rows):
        raise InputError(f"{key}: give 2 to {MOST_ROWS:,} rows, each of {', '.join(names)}.")
    values = np.array(rows, float)
    if not (abs(values) < 1e6).all():
        raise InputError(f"{key}: a value is missing, or over a million. Correct it.")
    return values[np.r_[True, np.diff(values, axis=0).any(1)]]


def _read(path: Path, key: str, names: Sequence[str]) -> list[list[float]]:
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"{key}: {path}: {error.strerror}. Check the path.") from None
    rows: list[list[float]] = []
    header: list[str] = []
    for number, line in enumerate(lines, 1):
        if not line.strip(",; \t") or line.startswith("#"):
            continue
        cells = [cell.strip('" ') for cell in re.split("[,;\t]", line.strip())]
        try:
            rows.append([float(each) for cell in cells for each in cell.split() or [""]])
        except ValueError:
            if rows or header or not cells[0][:1].isalpha():
                raise InputError(
                    f"{key}: {path}, line {number}, is not all numbers. Correct it."
                ) from None
            header = [cell.lower() for cell in cells]
    order = [
        i for name in names for i, cell in enumerate(header) if cell.startswith(name.split()[0])
    ]
    if sorted(order) == [*range(len(names))] and all(len(row) == len(names) for row in rows):
        header, rows = [header[i] for i in order], [[row[i] for i in order] for row in rows]
    for cell, name in zip(header, names, strict=False):
        stated = re.search(r"[\[(](?:deg|°)?(.+)[\])]", cell)
        if stated and f"[{stated[1]}]" not in name.lower():
            raise InputError(f"{key}: {path} has a column '{cell}'. Convert it to {name}.")
    return rows
