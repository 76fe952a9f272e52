"""Tables in which a column names the step that each row belongs to."""

import re
from dataclasses import replace

import numpy as np

from rheoid.readers.layout.cells import INVALID
from rheoid.readers.layout.tables import FEWEST_ROWS
from rheoid.readers.meaning.columns import Column
from rheoid.readers.meaning.parts import Part
from rheoid.readers.meaning.stacks import held
from rheoid.readers.shear.sweeps import is_held

_SEGMENT = re.compile(r"(\d+)\|\d+")  # HAAKE counts segment|point, under any header or none.


def split_steps(table: Part) -> list[Part]:
    table = _gathered(_without_invalid(table))
    starts, names = _runs(table)
    # A column that changes in nearly every row counts points, not steps.
    if not 1 < len(starts) <= len(table) / FEWEST_ROWS:
        return [replace(table, title=f"{table.title} {names[0]}") if len(names) == 1 else table]
    steps = []
    for start, end, name in zip(starts, [*starts[1:], len(table)], names, strict=True):
        step = table.take(slice(start, end))
        if names.count(name) > 1:
            name = f"{name}, from row {step.rows[0]}"
        steps.append(replace(step.named(name), title=name))
    return steps


def _gathered(table: Part) -> Part:
    """With each sample's rows together, where a long table has them take turns."""
    for column in table.candidates("step"):
        labels = column.values if column.words is None else column.words
        if column.words is None and column.count < len(table):
            continue
        turns = np.count_nonzero(labels[1:] != labels[:-1]) + 1
        if turns > len(table) / FEWEST_ROWS:
            names, first, group, counts = np.unique(
                labels, return_index=True, return_inverse=True, return_counts=True
            )
            if len(names) > 1 and counts.min() >= FEWEST_ROWS and "" not in names.tolist():
                return table.take(np.argsort(first[group], kind="stable"))
    return table


def _runs(table: Part) -> tuple[list[int], list[str]]:
    """Where each step starts, and its name."""
    starts: dict[int, list[str]] = {}
    for column in filter(_names_steps, table.columns):
        if column.words is None:
            if not column.count:
                continue
            values = held(column.values)
            rows = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
            if len(rows) > len(table) / FEWEST_ROWS:
                continue
            found = [(int(row), f"{column.name} {values[row]:g}") for row in rows]
        else:
            found = _named_runs(table, column.words)
        if len(found) <= max(len(table) / FEWEST_ROWS, 1):
            for row, name in found:
                starts.setdefault(row, []).append(name)
    return sorted(starts), [", ".join(starts[row]) for row in sorted(starts)]


def _names_steps(column: Column) -> bool:
    first = column.words[0] if column.words is not None and len(column.words) else ""
    return column.quantity == "step" or (not column.option and bool(_SEGMENT.fullmatch(first)))


def _named_runs(table: Part, cells: np.ndarray) -> list[tuple[int, str]]:
    runs = [(0, "")]
    for row in np.flatnonzero(np.append(True, cells[1:] != cells[:-1])):
        name = str(cells[row])
        if segment := _SEGMENT.fullmatch(name):
            name = f"segment {segment[1]}"
            # One amplitude sweep is often programmed as a segment for each decade.
            if is_held(table, "angular_frequency") and table.has("storage_modulus", 0.9):
                return []
        if name and name != runs[-1][1]:
            runs.append((int(row), name))
    return [(0, runs[1][1]), *runs[2:]] if len(runs) > 1 else []


def _without_invalid(table: Part) -> Part:
    """Points that the instrument rejects may still carry numbers. Their rows stay, as gaps."""
    lost = np.zeros(len(table), bool)
    for column in table.columns:
        if column.words is not None and column.quantity != "step":
            for mark in filter(INVALID.search, set(column.words)):
                lost |= column.words == mark
    if not lost.any():
        return table
    table.note(
        "points_invalid",
        f"{table.place}: the instrument marks {table.counted(lost)} as invalid; they are not used.",
    )
    columns = [
        c
        if c.quantity in ("point", "step")
        else replace(c, values=np.where(lost, np.nan, c.values))
        for c in table.columns
    ]
    return replace(table, columns=columns)
