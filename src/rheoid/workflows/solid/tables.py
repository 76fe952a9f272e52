"""Stretch curves as the table that `solid fit` reads."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rheoid.measurements import ZERO_CELSIUS
from rheoid.workflows.tables import Cell


def stretch_table(curves: Iterable[tuple[str, Any]]) -> dict[str, list[Cell]]:
    """Columns under their CSV headers, from named curves that are measured or simulated."""
    table: dict[str, list[Cell]] = {}
    for name, curve in curves:
        columns = {
            "curve": name,
            "time [s]": curve.time,
            "temperature [degC]": curve.temperature - ZERO_CELSIUS,
            "stretch_1": curve.stretch_1,
            "stretch_2": curve.stretch_2,
            "stress_1 [MPa]": curve.stress_1 / 1e6,
            "stress_2 [MPa]": curve.stress_2 / 1e6,
        }
        for header, values in columns.items():
            table.setdefault(header, []).extend(np.broadcast_to(values, len(curve.time)).tolist())
    return table
