"""The solvers' versions, and what each can express."""

from typing import Literal, NamedTuple

from rheoid.export.units import chosen


class Solver(NamedTuple):
    target: str
    version: str
    title: str
    models: tuple[str, ...]
    modes: Literal["one", "equal", "any"]  # equal: they share one viscosity
    slip: bool = False
    was_run: bool = False


_FOUNDATION = "oldroyd-b", "giesekus", "eptt"
_RHEOTOOL = *_FOUNDATION, "lptt", "fene-p", "rolie-poly"
# A target's first version is its default.
SOLVERS = [
    Solver("openfoam", "v2412", "OpenFOAM v2412", ("oldroyd-b",), "one", was_run=True),
    Solver("openfoam", "11", "OpenFOAM 11", _FOUNDATION, "equal"),
    Solver("openfoam", "dev", "OpenFOAM-dev", _FOUNDATION, "any"),
    Solver("rheotool", "9", "rheoTool on OpenFOAM 9", _RHEOTOOL, "any", slip=True),
]


def find_solver(target: str, version: str | int | None) -> Solver:
    versions = {each.version: each for each in SOLVERS if each.target == target}
    if version is None:
        return next(iter(versions.values()))
    return chosen("--solver-version", str(version), versions)
