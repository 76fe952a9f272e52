"""The velocity across the gap, in the tests where a material bands most."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from rheoid.infer.fluid import Target
from rheoid.models import Fluid
from rheoid.results.banding import Profile
from rheoid.simulate.gap import Gap, velocities

MOST = 6  # tests
TIMES = 12


def profiles(
    fluid: Fluid, targets: Sequence[Target], tests: Collection[int], gap: Gap
) -> list[Profile]:
    """Between plates, a profile is at the outermost radius that is simulated."""
    timed = [i for i in sorted(tests) if targets[i].measurement.kind != "flow_curve"]
    timed.sort(key=lambda i: -targets[i].departure(fluid, gap)[0])
    found = (_profile(fluid, targets[i], i, gap) for i in timed[:MOST])
    return [each for each in found if each]


def _profile(fluid: Fluid, target: Target, index: int, gap: Gap) -> Profile | None:
    run, end = target.run, target.run.stops[-1]
    if run.mirror:
        span = 2 * end if run.mirror == -1 else end
        time = np.arange(TIMES) * span / TIMES
    elif target.oscillation:  # the last cycle
        period = 2 * np.pi / target.oscillation.angular_frequency
        time = np.linspace(max(end - period, 0), end, TIMES + 1)[1:]
    else:
        time = np.linspace(0, end, TIMES + 1)[1:]
    direct = time[: TIMES // 2] if run.mirror == -1 else time
    stops = np.union1d(direct, run.stops[[0, -1]])
    position, velocity = velocities(fluid, replace(run, stops=stops), gap, target.rim)
    velocity = velocity[np.searchsorted(stops, direct)]
    if not np.isfinite(velocity).all():
        return None
    if run.mirror == -1:
        velocity = np.vstack([velocity, -velocity])
    velocity = velocity / abs(velocity[:, 0]).max()
    return Profile(
        test=index,
        time=time.tolist(),
        position=position.round(5).tolist(),
        velocity=velocity.round(5).tolist(),
    )
