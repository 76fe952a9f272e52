"""From a tensor equation to the source of its three kernels."""

from typing import Any

import sympy
from sympy.printing.pycode import PythonCodePrinter

from rheoid.models import FluidModel
from rheoid.simulate.fluid.block import GAIN, PARAMETERS, RELAXATION_RATE
from rheoid.simulate.fluid.components import STATE, components, convected, packed

FLOW = sympy.symbols("l:4", real=True)
RATE, GAINED, RELAXING = sympy.symbols("rate gain relaxing", real=True)

HEADER = """\
import math

from numba import carray

from rheoid.simulate.fluid.block import GROUP
"""


def kernel_source(model: FluidModel) -> str:
    """A module with find_slope, find_jacobian and find_stresses, each of one block."""
    values, relaxation, stress, slip = components(model)
    flow = sympy.Matrix([[FLOW[0], FLOW[3], 0], [0, FLOW[1], 0], [0, 0, FLOW[2]]])
    by_rate = GAINED * packed(convected(flow, slip))
    slope = RATE * by_rate - RELAXING * packed(relaxation)
    # The stress that does work against the flow: shear stress, or tensile stress.
    driven = sympy.Matrix([packed(stress).dot(FLOW)])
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
        lines += ["for n in range(GROUP * b.groups):", *(f"    {line}" for line in lane)]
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


def _into(field: str, expressions: Any) -> dict[str, sympy.Expr]:
    return {f"{field}[{i}": each for i, each in enumerate(expressions)}


def _guard(relaxation: sympy.Matrix) -> sympy.Expr:
    """Zero, or NaN for a state that has stepped over a pole, such as a spring's full length."""
    rest = dict.fromkeys(STATE, 0)
    poles = {p.base for p in relaxation.atoms(sympy.Pow) if p.exp.is_integer and p.exp.is_negative}
    return sum(
        sympy.Piecewise((0, pole * pole.xreplace(rest) > 0), (sympy.nan, True))
        for pole in sorted(poles, key=str)
        if pole.has(*STATE)
    )
