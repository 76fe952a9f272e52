"""A solid's response to the paths in a file, as a table that `solid fit` could read."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rheoid.errors import InputError, SimulationWarning
from rheoid.measurements import ZERO_CELSIUS
from rheoid.readers import read_paths
from rheoid.results.solid import SolidMaterial
from rheoid.simulate import stretch
from rheoid.workflows.tables import Cell


def simulate_paths(
    material: SolidMaterial, file: Path, columns: Sequence[str]
) -> tuple[dict[str, list[Cell]], list[str], bool]:
    """Columns under their CSV headers, warnings, and whether any path failed."""
    table: dict[str, list[Cell]] = {}
    cautions, failed = [], False
    for number, path in enumerate(read_paths(file, columns), 1):
        name = str(path.pop("curve", number))
        if "temperature" not in path:
            raise InputError(f"{file}: states no temperature. Add a column, or give it with --set.")
        for axis in "12":  # a measured curve has both, and is replayed by its stretch
            if f"stretch_{axis}" in path:
                path.pop(f"stress_{axis}", None)
                path.pop(f"nominal_stress_{axis}", None)
        with warnings.catch_warnings(
            record=True, action="always", category=SimulationWarning
        ) as seen:
            try:
                response = stretch(material, **path)
            except InputError as refusal:
                raise InputError(f"{file}, curve {name}: {refusal}") from None
        cautions += [f"Curve {name}: {each.message}" for each in seen or ()]
        failed |= bool(response.failure)
        found = {
            "curve": np.full(len(response.time), name),
            "time [s]": response.time,
            "temperature [degC]": response.temperature - ZERO_CELSIUS,
            "stretch_1": response.stretch_1,
            "stretch_2": response.stretch_2,
            "stress_1 [MPa]": response.stress_1 / 1e6,
            "stress_2 [MPa]": response.stress_2 / 1e6,
        }
        for header, values in found.items():
            table.setdefault(header, []).extend(values.tolist())
    return table, cautions, failed
