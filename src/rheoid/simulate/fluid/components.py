"""A model's tensor equation, in the four components that shear and extension disturb."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from rheoid.errors import InputError
from rheoid.models import A, FluidModel

STATE = sympy.Matrix(sympy.symbols("y:4", real=True))


def components(model: FluidModel) -> tuple[tuple[sympy.Symbol, ...], Any, Any, Any]:
    """Symbols for the parameters, then the relaxation, the stress and the slip in their terms."""
    values = sympy.symbols(f"p:{len(model.parameters)}", real=True)
    names = dict(zip(map(sympy.Symbol, model.parameters), values, strict=True))
    explicit = {A: sympy.ImmutableMatrix(_conformation())}
    parts = []
    for label, part in model.equation._asdict().items():
        part = sympy.sympify(part)
        unknown = part.free_symbols - {A, *names}
        if unknown or (label != "slip") != (getattr(part, "shape", None) == (3, 3)):
            kind = "a scalar" if label == "slip" else "a tensor"
            raise InputError(
                f"Model {model.name}: write `{label}` as {kind}, from A, I and declared parameters."
            )
        part = part.xreplace(names | explicit)
        part = part.replace(sympy.Trace, lambda inner: inner.doit().as_explicit().trace()).doit()
        parts.append(part if label == "slip" else sympy.Matrix(part.as_explicit()))
    relaxation, stress, slip = parts
    _check_linear_limit(model, values, relaxation, stress, slip)
    return values, relaxation, stress, slip


def convected(flow: sympy.Matrix, slip: Any) -> sympy.Matrix:
    """How a velocity gradient changes A."""
    a, moving = _conformation(), flow - slip * (flow + flow.T) / 2
    return moving * a + a * moving.T


def _conformation() -> sympy.Matrix:
    xx, yy, zz, xy = STATE
    return sympy.eye(3) + sympy.Matrix([[xx, xy, 0], [xy, yy, 0], [0, 0, zz]])


def packed(tensor: sympy.Matrix) -> sympy.Matrix:
    return sympy.Matrix([tensor[0, 0], tensor[1, 1], tensor[2, 2], tensor[0, 1]])


def _check_linear_limit(
    model: FluidModel, values: tuple[sympy.Symbol, ...], relaxation: Any, stress: Any, slip: Any
) -> None:
    """The spectrum is fitted as Maxwell modes, so every model must reduce to them."""
    typical = [0.63 * each.low + 0.37 * each.high for each in model.parameters.values()]
    # Just off rest, where a norm of A - I has a derivative.
    rest = dict.fromkeys(STATE, 1e-14) | dict(zip(values, typical, strict=True))
    at_rest: Callable[[Any], complex] = lambda part: complex(part.subs(rest))  # noqa: E731
    limits = {
        "`relaxation` must vanish at A = I": at_rest(relaxation[0, 0]),
        "`stress` must vanish at A = I": at_rest(stress[0, 0]),
        "`relaxation` must tend to A - I in small shear, so that lambda is the linear time": (
            at_rest(relaxation[0, 1].diff(STATE[3]) - 1)
        ),
        "`stress` must tend to (A - I) / (1 - slip), so that G is the linear modulus": at_rest(
            stress[0, 1].diff(STATE[3]) * (1 - slip) - 1
        ),
    }
    for demand, miss in limits.items():
        if not np.abs(miss) < 1e-6:
            raise InputError(f"Model {model.name}: {demand}. Rescale the equation.")
