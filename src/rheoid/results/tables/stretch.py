"""Stretch curves as the table that `solid fit` reads."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rheoid.measurements.display import stretch_columns
from rheoid.results.tables.rows import Cell


def stretch_table(curves: Iterable[tuple[str, Any]]) -> dict[str, list[Cell]]:
    """Columns under their CSV headers, from named curves that are measured or simulated."""
    table: dict[str, list[Cell]] = {}
    for name, curve in curves:
        table.setdefault("curve", []).extend([name] * len(curve.time))
        for header, values in stretch_columns(curve).items():
            table.setdefault(header, []).extend(np.broadcast_to(values, len(curve.time)).tolist())
    return table
