"""Try to break a law, on random paths beyond its data and under load."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from rheoid.measurements import Array, Stretch
from rheoid.models.solids.law import Solid
from rheoid.simulate.fluid.block import Status
from rheoid.simulate.solid.engine import march
from rheoid.simulate.solid.loading import TRUE, follow, sheets

LEGS, STEPS = 4, 50  # of a random path, and in each leg
KNOTS = 12  # of a history of load
FURTHER, FASTER = 2, 10


class Trials(NamedTuple):
    """Of `paths` random ones, how many gave NaN or a negative dissipation. Of as many under load,
    how many stalled, and how many flowed on to a stretch of 100."""

    paths: int
    not_finite: int
    negative_dissipation: int
    stalled: int
    unbounded: int


def try_to_break(solid: Solid, tests: Sequence[Stretch], count: int, seed: int) -> Trials:
    rng = np.random.default_rng(seed)
    stress, lost = _deformed(solid, tests, count, rng)
    finite = np.isfinite(stress).all((1, 2)) & np.isfinite(lost).all(1)
    rounding = 1e-9 * np.maximum(abs(stress).max((1, 2)), solid.packed[1] * 1e-3)
    negative = np.diff(lost, prepend=0).min(1) < -rounding
    status = follow(solid, _loads(tests, count, rng), np.array([TRUE, TRUE]), 0.03)[1]
    counts = ~finite, negative, status == Status.STALLED, status == Status.UNBOUNDED
    return Trials(count, *(int(each.sum()) for each in counts))


def _deformed(
    solid: Solid, tests: Sequence[Stretch], count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Legs of stretching, unloading, shear and rotation, each at its own rate."""
    logs = [np.log([test.stretch_1, test.stretch_2]) for test in tests]
    reach = FURTHER * max(abs(each).max() for each in logs)
    rates = [
        abs(np.diff(each)).max(0).sum() / np.ptp(t.time)
        for each, t in zip(logs, tests, strict=True)
    ]
    corners = np.zeros((count, LEGS + 1, 4))
    corners[:, 1:] = rng.uniform(
        [-reach / 4, -reach / 4, -1, -3], [reach, reach, 1, 3], (count, LEGS, 4)
    )
    moves = np.diff(corners, axis=1)
    at = (moves / STEPS).repeat(STEPS, axis=1).cumsum(1).reshape(-1, 4)
    shear = np.eye(3) + at[:, 2, None, None] * np.outer([1, 0, 0], [0, 1, 0])
    gradients = Rotation.from_rotvec(at[:, 3:] * [0, 0, 1]).as_matrix() @ shear @ sheets(at[:, :2])
    speeds = np.exp(
        rng.uniform(np.log(min(rates) / FASTER), np.log(max(rates) * FASTER), (count, LEGS))
    )
    steps = (abs(moves[..., :3]).max(-1) / speeds / STEPS).repeat(STEPS)
    kelvins = np.array([test.temperature for test in tests])
    warm = rng.uniform(kelvins.min(), kelvins.max(), count).repeat(LEGS * STEPS)
    ends, states = LEGS * STEPS * np.arange(1, count + 1), np.zeros((count, solid.states))
    stress, lost = march(solid.law, solid.packed, gradients, warm, steps, ends, states, plane=True)
    return stress.reshape(count, -1, 6), lost.reshape(count, -1)


def _loads(tests: Sequence[Stretch], count: int, rng: np.random.Generator) -> Array:
    """The tests' own true stresses, scaled in size, time and biaxiality, and then removed."""
    histories = np.zeros((count, KNOTS + 1, 4))
    for history, index in zip(histories, rng.integers(len(tests), size=count), strict=True):
        test = tests[index]
        times = np.linspace(test.time[0], test.time[-1], KNOTS)
        load = np.r_[0, np.interp(times[1:], test.time, test.stress_1), 0] * rng.uniform(0.3, 1.5)
        history[:, 0] = np.arange(KNOTS + 1) * (times[1] - times[0]) / FASTER ** rng.random()
        history[:, 1], history[:, 2], history[:, 3] = test.temperature, load, load * rng.random()
    return histories
