"""The Pipkin diagram. Its loops are plain SVG, since hundreds of Plotly figures would crawl."""

from collections.abc import Sequence
from typing import cast

from rheoid.results.laos import Analysis, Laos

MOST_COLUMNS, MOST_ROWS = 6, 12
SAME_ROW = 1.15  # amplitudes within this factor

# The axes of each loop, and those of the part that the decomposition gives.
LOOPS = {
    ("elastic", "strain"): (("strain", "stress"), ("strain", "elastic_stress")),
    ("viscous", "strain"): (("shear_rate", "stress"), ("shear_rate", "viscous_stress")),
    ("elastic", "stress"): (("strain", "stress"), ("elastic_strain", "stress")),
    ("viscous", "stress"): (("shear_rate", "stress"), ("plastic_rate", "stress")),
}


def rows(result: Laos) -> list[list[int | None]]:
    """A row for each amplitude, largest first, and a column for each sweep.

    Empty where the sweeps make no compact grid.
    """
    sweeps = result.sweeps
    if not 1 < len(sweeps) <= MOST_COLUMNS or len({sweep.control for sweep in sweeps}) > 1:
        return []
    cells = [
        (result.waveforms[index].amplitude, column, index)
        for column, sweep in enumerate(sweeps)
        for index in sweep.waveforms
    ]
    grid: list[list[int | None]] = []
    top = float("inf")
    for amplitude, column, index in sorted(cells, reverse=True):
        if amplitude * SAME_ROW < top or grid[-1][column] is not None:
            grid.append([None] * len(sweeps))
            top = amplitude
        grid[-1][column] = index
    return grid if len(grid) <= MOST_ROWS else []


def outlines(analysis: Analysis, view: str) -> dict[str, str]:
    """SVG points, within ±1000, of the measured loop, the rebuilt one and its decomposed part."""
    (x, y), (part_x, part_y) = LOOPS[view, analysis.control]
    cycle = cast(dict[str, list[float]], analysis.cycle)
    # The part retraces itself, which would fill in its dashes: half a cycle draws it once.
    count = len(cycle[x]) - 1
    once = slice(0, count // 2 + 1) if part_x == "shear_rate" else slice(count // 4, -count // 4)
    curves = {
        "raw": (analysis.measured[x], analysis.measured[y]),
        "total": (cycle[x], cycle[y]),
        "part": (cycle[part_x][once], cycle[part_y][once]),
    }
    width, height = (_reach([each[i] for each in curves.values()]) for i in (0, 1))
    return {
        name: " ".join(f"{a / width:.0f},{-b / height:.0f}" for a, b in zip(*curve, strict=True))
        for name, curve in curves.items()
    }


def _reach(columns: Sequence[Sequence[float]]) -> float:
    return max(max(max(column), -min(column)) for column in columns) / 1000
