"""The language that fluid models are written in.

With L the velocity gradient and D its symmetric part, a mode's conformation tensor A obeys

    dA/dt = L A + A L^T - slip (D A + A D) - relaxation(A) / lambda

and the mode adds G stress(A) to the extra stress.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sympy

from rheoid.errors import InputError

A = sympy.MatrixSymbol("A", 3, 3)
I = sympy.Identity(3)  # noqa: E741
tr = sympy.Trace

MAX_PARAMETERS = 8


class Equation(NamedTuple):
    relaxation: sympy.MatrixExpr
    stress: sympy.MatrixExpr = A - I
    slip: sympy.Expr | float = 0


@dataclass(frozen=True)
class Parameter:
    """A dimensionless constant, searched from `low` to `high`, evenly or evenly in its logarithm.

    `allowed` is the closed range that a material may use; by default, the searched range.
    """

    low: float
    high: float
    log: bool = False
    allowed: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not (0 if self.log else -math.inf) < self.low < self.high < math.inf:
            raise InputError(
                f"Parameter({self.low}, {self.high}): give finite limits with low < high, "
                "and low > 0 if log=True."
            )

    @property
    def bounds(self) -> tuple[float, float]:
        return self.allowed or (self.low, self.high)


@dataclass(frozen=True, eq=False)
class FluidModel:
    """A family of materials. `Fluid` puts numbers in it."""

    name: str
    title: str
    citation: str
    parameters: Mapping[str, Parameter]
    equation: Equation

    def __repr__(self) -> str:
        return f"<fluid model {self.name}({', '.join(self.parameters)})>"


def fluid_model(
    name: str, title: str = "", citation: str = "", **parameters: Parameter
) -> Callable[[Callable[..., Equation]], FluidModel]:
    """Turn a function from parameter symbols to an `Equation` into a model."""
    if len(parameters) > MAX_PARAMETERS:
        raise InputError(f"Model {name}: use at most {MAX_PARAMETERS} parameters.")

    def define(write: Callable[..., Equation]) -> FluidModel:
        equation = write(**{key: sympy.Symbol(key) for key in parameters})
        if not isinstance(equation, Equation):
            raise InputError(f"Model {name}: its function must return Equation(relaxation=...).")
        return FluidModel(name, title or name, citation, parameters, equation)

    return define
