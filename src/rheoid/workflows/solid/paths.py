"""A solid's response to the paths in a file, as a table that `solid fit` could read."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from rheoid.errors import InputError, SimulationWarning
from rheoid.readers import read_paths
from rheoid.results.solid import SolidMaterial
from rheoid.results.tables.rows import Cell
from rheoid.results.tables.stretch import stretch_table
from rheoid.simulate import stretch


def simulate_paths(
    material: SolidMaterial, file: Path, columns: Sequence[str]
) -> tuple[dict[str, list[Cell]], list[str], bool]:
    """Columns under their CSV headers, warnings, and whether any path failed."""
    responses, cautions = [], []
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
        responses.append((name, response))
    return stretch_table(responses), cautions, any(each.failure for _, each in responses)
