"""From a tensor equation to the source of its three kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from sympy.printing.pycode import PythonCodePrinter

from rheoid.errors import InputError
from rheoid.models import A, FluidModel
from rheoid.simulate.fluid.block import GAIN, PARAMETERS, RELAXATION_RATE

STATE = sympy.Matrix(sympy.symbols("y:4", real=True))
FLOW = sympy.symbols("l:4", real=True)
RATE, GAINED, RELAXING = sympy.symbols("rate gain relaxing", real=True)

HEADER = """\
import math

from numba import carray

from rheoid.simulate.fluid.block import LANES
"""


def kernel_source(model: FluidModel) -> str:
    """A module with find_slope, find_jacobian and find_stresses, each of one block."""
    values = sympy.symbols(f"p:{len(model.parameters)}", real=True)
    relaxation, stress, slip = _components(model, values)
    _check_linear_limit(model, values, relaxation, stress, slip)

    a = _conformation()
    flow = sympy.Matrix([[FLOW[0], FLOW[3], 0], [0, FLOW[1], 0], [0, 0, FLOW[2]]])
    moving = flow - slip * (flow + flow.T) / 2
    by_rate = GAINED * _packed(moving * a + a * moving.T)
    slope = RATE * by_rate - RELAXING * _packed(relaxation)
    # The stress that does work against the flow: shear stress, or tensile stress.
    driven = sympy.Matrix([_packed(stress).dot(FLOW)])
    stresses = [driven[0], stress[0, 0] - stress[1, 1], stress[1, 1] - stress[2, 2]]

    loads = {RATE: "b.rate"} | {each: f"b.flow[{i}]" for i, each in enumerate(FLOW)}
    rows = {GAINED: GAIN, RELAXING: RELAXATION_RATE} | {
        each: PARAMETERS + i for i, each in enumerate(values)
    }
    lane_loads = {each: f"b.constants[{row}, n]" for each, row in rows.items()}
    lane_loads |= {each: f"b.trial[{i}, n]" for i, each in enumerate(STATE)}

    def kernel(name: str, targets: dict[str, sympy.Expr]) -> str:
        shared, results = sympy.cse(list(targets.values()))
        code = PythonCodePrinter().doprint
        lane = [f"{each} = {place}" for each, place in lane_loads.items()]
        lane += [f"{each} = {code(value)}" for each, value in shared]
        lane += [f"b.{t}, n] = {code(value)}" for t, value in zip(targets, results, strict=True)]
        lines = ["b = carray(block, 1)[0]", *(f"{each} = {place}" for each, place in loads.items())]
        lines += ["for n in range(LANES):", *(f"    {line}" for line in lane)]
        return f"def {name}(block):\n" + "".join(f"    {line}\n" for line in lines)

    jacobian = slope.jacobian(STATE)
    guarded = [slope[0] + _guard(relaxation), *slope[1:]]
    kernels = [
        kernel("find_slope", _into("slope", guarded)),
        kernel(
            "find_jacobian",
            {f"jacobian[{i}, {j}": jacobian[i, j] for i in range(4) for j in range(4)}
            | _into("slope_by_rate", by_rate)
            | _into("stress_by_state", driven.jacobian(STATE)),
        ),
        kernel("find_stresses", _into("stresses", stresses)),
    ]
    return "\n\n".join([HEADER, *kernels])


def _conformation() -> sympy.Matrix:
    xx, yy, zz, xy = STATE
    return sympy.eye(3) + sympy.Matrix([[xx, xy, 0], [xy, yy, 0], [0, 0, zz]])


def _packed(tensor: sympy.Matrix) -> sympy.Matrix:
    return sympy.Matrix([tensor[0, 0], tensor[1, 1], tensor[2, 2], tensor[0, 1]])


def _into(field: str, expressions: Any) -> dict[str, sympy.Expr]:
    return {f"{field}[{i}": each for i, each in enumerate(expressions)}


def _components(model: FluidModel, values: tuple[sympy.Symbol, ...]) -> tuple[Any, Any, Any]:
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
    return tuple(parts)


def _guard(relaxation: sympy.Matrix) -> sympy.Expr:
    """Zero, or NaN for a state that has stepped over a pole, such as a spring's full length."""
    rest = dict.fromkeys(STATE, 0)
    poles = {p.base for p in relaxation.atoms(sympy.Pow) if p.exp.is_integer and p.exp.is_negative}
    return sum(
        sympy.Piecewise((0, pole * pole.xreplace(rest) > 0), (sympy.nan, True))
        for pole in sorted(poles, key=str)
        if pole.has(*STATE)
    )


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
