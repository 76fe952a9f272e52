"""The gap of a Couette cell, and how finely it is resolved."""

import math
from dataclasses import dataclass
from numbers import Integral

from rheoid.errors import InputError

MAX_CELLS = 4096


@dataclass(frozen=True)
class Gap:
    """`diffusion` is the stress diffusion length over the gap, and `curvature` the gap over the
    inner radius. The default curvature only seeds an instability: with none, uniform shear stays
    uniform even where it is unstable. A `density` (kg/m3) adds inertia, in a gap of `width` (m).
    """

    cells: int = 32
    diffusion: float = 0.03
    curvature: float = 1e-4
    density: float = 0.0
    width: float = 1e-3

    def __post_init__(self) -> None:
        if not (isinstance(self.cells, Integral) and 2 <= int(self.cells) <= MAX_CELLS):
            raise InputError(f"A gap has a whole number of cells, from 2 to {MAX_CELLS}.")
        limits = {"diffusion": (0, 10), "curvature": (0, 10), "density": (0, 1e5)}
        for name, (low, high) in (limits | {"width": (1e-9, 1)}).items():
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(
                    f"The gap's {name} is {value:g}. Give a number from {low:g} to {high:g}."
                )

    @property
    def stretch(self) -> float:
        """The width of a cell at the inner wall, over the mean: cells are even in log radius."""
        return math.log1p(self.curvature) / self.curvature if self.curvature else 1.0
