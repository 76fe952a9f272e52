"""A named test and its settings, to a table of the material's response."""

import inspect
import warnings
from typing import Any, NamedTuple

import numpy as np

from rheoid.errors import InputError, SimulationWarning
from rheoid.measurements import Array
from rheoid.models import Fluid
from rheoid.simulate import Gap
from rheoid.workflows.simulation.tests import TESTS


class Tables(NamedTuple):
    """Columns under their CSV headers, and why any of their values are missing."""

    response: dict[str, Array]
    failure: str
    profile: dict[str, Array]  # of the velocity across a gap, if there is one


def simulate_test(fluid: Fluid, test: str, gap: Gap | None = None, **settings: Any) -> Tables:
    if test not in TESTS:
        raise InputError(f"No test is called '{test}'. Give --test one of {', '.join(TESTS)}.")
    given = {name: value for name, value in settings.items() if value not in (None, [])}
    ways = []
    for way in TESTS[test]:
        takes = inspect.signature(way).parameters
        options = [option for name, option in takes.items() if name not in ("fluid", "gap")]
        needed = [option.name for option in options if option.default is option.empty]
        if set(needed) <= given.keys() <= {option.name for option in options}:
            if gap and "gap" not in takes:
                raise InputError(
                    "--banding is for flow-curve, startup, laos and history, with the strain or "
                    "the rate imposed. Choose one of those, or leave it out."
                )
            with warnings.catch_warnings(action="ignore", category=SimulationWarning):
                response = way(fluid, **given, **({"gap": gap} if gap else {}))
            across = _profile(response, gap.width) if gap else {}
            return Tables(response.columns, getattr(response, "failure", ""), across)
        ways.append(
            " ".join(f"--{o.name}" if o.name in needed else f"[--{o.name}]" for o in options)
        )
    raise InputError(f"--test {test} takes {', or '.join(ways)}. Give just those.")


def _profile(response: Any, width: float) -> dict[str, Array]:
    """A row for each position at each time, or at each rate of a flow curve."""
    count, positions = response.velocity.shape
    when = {"time [s]": response.time, "shear_rate [1/s]": response.rate}
    return {name: np.repeat(each, positions) for name, each in when.items() if each is not None} | {
        "position [m]": np.tile(width * response.position, count),
        "velocity [m/s]": width * response.velocity.ravel(),
    }
