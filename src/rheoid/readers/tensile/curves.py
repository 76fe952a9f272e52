"""The curves in one table, taken apart."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from rheoid.measurements import Array
from rheoid.measurements.origin import joined
from rheoid.readers.layout.tables import FEWEST_ROWS
from rheoid.readers.meaning.columns import Column
from rheoid.readers.meaning.parts import Part
from rheoid.readers.meaning.stacks import held
from rheoid.readers.tensile.conditions import rate_column
from rheoid.readers.tensile.measures import rough_stretch

_AT_REST = 0.05  # Of the greatest strain.


def split_curves(table: Part) -> list[tuple[str, Part]]:
    """Each curve, with its label in the table, if it has one."""
    curves = []
    for label, group in _labelled(table):
        starts = _starts(group)
        for number, ends in enumerate(pairwise([*starts, len(group)]), 1):
            part = group.take(slice(*ends)) if len(starts) > 1 else group
            name = joined(label, f"test {number}" * (len(starts) > 1))
            source = table.source.within(f"curve {name}" if label else name)
            curves.append((name, replace(part, source=source)))
    return curves


def _labelled(table: Part) -> list[tuple[str, Part]]:
    """The rows of each label together, even where the labels take turns."""
    samples = [c for c in table.candidates("step") if c.term and c.term.could_be_tensile]
    groups = np.zeros(len(table), int)
    found = []
    for column in (*samples, *table.candidates("curve"), *table.candidates("mode")):
        if column.words is None and not column.count:
            continue
        names, codes = _labels(column)
        if len(names) > max(len(table) / 2, 1):  # It counts the rows.
            continue
        if column.quantity == "curve" or len(names) > 1:
            found.append((names, codes))
            groups = np.unique(groups * len(names) + codes, return_inverse=True)[1]
            table.used.add(column.number)
    if not found:
        return [("", table)]
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    return [
        (" ".join(names[codes[rows[0]]] for names, codes in found), table.take(rows))
        for rows in sorted(members, key=lambda rows: rows[0])
    ]


def _labels(column: Column) -> tuple[list[str], np.ndarray]:
    """The different labels, and which one each row has. A blank has the one above it."""
    import pandas as pd

    words = column.words
    cells = column.values if words is None else np.where(words == "", np.nan, words)
    codes, labels = pd.factorize(cells)
    names = [label if isinstance(label, str) else f"{label:.15g}" for label in labels]
    return names or [""], np.nan_to_num(held(np.where(codes < 0, np.nan, codes))).astype(int)


def _starts(part: Part) -> list[int]:
    """A new curve begins at rest, as time starts again or a setting steps."""
    if len(part) < 2 * FEWEST_ROWS:
        return [0]
    away = rough_stretch(part)
    if timed := part.has("time"):
        time = part.shape("time")
        signs = time[1:] < (time[0] + time[:-1]) / 2
    else:
        signs = np.zeros(len(part) - 1, bool)
        if rate := rate_column(part):
            signs |= _steps(np.log(np.abs(held(part.column(rate).values)) + 1e-300), 0.1)
        if part.has("temperature"):
            signs |= _steps(held(part.column("temperature").values), 1.5)
    # A leap back to rest is no unloading, if nothing says that it took time.
    leaps = -np.diff(away) > 4 * np.percentile(np.abs(np.diff(away)), 80)
    signs |= leaps & (away[:-1] > 4 * _AT_REST) & (not timed)
    starts = [0]
    for row in np.flatnonzero(signs & (away[1:] < _AT_REST)) + 1:
        before = away[starts[-1] : row]
        moved = before.max() > _AT_REST or not away.any()
        if moved and min(len(before), len(part) - int(row)) >= FEWEST_ROWS:
            starts.append(int(row))
    return starts


def _steps(setting: Array, least: float) -> np.ndarray:
    """Where a column moves, unless it moves too often to be a setting."""
    steps = np.abs(np.diff(setting)) > least
    return steps & (steps.mean() < 0.2)
