"""How far a simulated blow's shape is from a measured one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rheoid.errors import InputError
from rheoid.infer.series import resampled
from rheoid.measurements import Array
from rheoid.results.blow import Blow
from rheoid.signals.wall.outline import distance
from rheoid.workflows.arguments import checked
from rheoid.workflows.files import Data
from rheoid.workflows.solid.rig import Rig

if TYPE_CHECKING:
    from rheoid.simulate.blow.inflating import History

APART = 1e-3  # m: the most that the two shapes may differ at rest, on average


class NodalDistance(NamedTuple):
    time: Array
    distance: Array


@checked
def nodal_distance(
    simulated: "Blow | History", measured: Data, *, columns: Sequence[str] = ()
) -> NodalDistance:
    """The mean distance between points of the outer surface that coincide at rest.

    `simulated` is what `blow` returns. `measured` is a table of time, point, r and z, on the
    simulation's clock and axes, and `columns` say what it does not, as in "3=r[mm]". The result is
    in metres, at those of its times that the simulation reached.
    """
    if not (isinstance(simulated, Blow) or hasattr(simulated, "outer")):
        raise InputError("simulated is not a blow. Give what rheoid.blow returns.")
    time, _, points = Rig(measured, columns).coordinates()
    if isinstance(simulated, Blow):
        known = np.array(simulated.time)[simulated.frames.steps]
        nodes = simulated.frames.outer.unpack().astype(float)
    else:
        known, nodes = simulated.time, simulated.outer
    reached = time <= known[-1] * (1 + 1e-9)
    chords, offsets = np.diff(nodes[0], axis=0), points[0, :, None] - nodes[0, :-1]
    shares = ((offsets * chords).sum(-1) / (chords**2).sum(-1)).clip(0, 1)
    gaps = np.linalg.norm(offsets - shares[..., None] * chords, axis=-1)
    if (apart := gaps.min(1).mean()) > APART:
        raise InputError(
            f"At rest the measured points are {apart * 1e3:.2g} mm from the simulated wall. "
            "Give both the same preform and origin, with z rising from the tip to the neck."
        )
    element = gaps.argmin(1)
    share = shares[np.arange(len(element)), element, None]
    paired = (1 - share) * nodes[:, element] + share * nodes[:, element + 1]
    paired = resampled(paired, known, time[reached])
    return NodalDistance(time[reached], distance(paired, points[reached]))
