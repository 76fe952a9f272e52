"""Arrays to the cells and series that any paper's study stores."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rheoid.infer.rounding import rounded
from rheoid.results.reproduction import Cell, Series


def cells(runs: ArrayLike, printed: Sequence[float] | None = None, decimals: int = 4) -> list[Cell]:
    """The mean and scatter of each column of runs[seed, column]."""
    return [
        Cell(
            value=column.mean(),
            scatter=column.std(ddof=1) if len(column) > 1 else None,
            printed=printed[index] if printed else None,
            decimals=decimals,
        )
        for index, column in enumerate(np.transpose(runs))
    ]


def series(
    name: str,
    x: ArrayLike,
    y: ArrayLike,
    style: Literal["points", "line", "dashed"] = "points",
    group: int | None = None,
    bars: list[tuple[float, float]] | None = None,
) -> Series:
    """Five figures are more than a plot shows, and keep the result small."""
    across, up = ([rounded(value, 5) for value in np.ravel(each)] for each in (x, y))
    return Series(name=name, x=across, y=up, style=style, group=group, bars=bars)
