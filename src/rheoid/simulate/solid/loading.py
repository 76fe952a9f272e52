"""Follow paths on which a stress is imposed, finding the stretches step by step."""

import numpy as np

from rheoid.measurements import Array
from rheoid.models.solids.law import Solid
from rheoid.simulate.fluid.block import Status
from rheoid.simulate.solid.engine import advance

STRETCH, TRUE, NOMINAL = range(3)  # what is imposed in a direction
FURTHEST = np.log(100)
SHORTEST = 1e-9  # of the time between two rows
ITERATIONS = 25
NUDGE = 1e-8


def sheets(strains: Array) -> Array:
    """F[..., 3, 3] at constant volume, from the two true strains in the plane."""
    return np.exp(np.concatenate([strains, -strains.sum(-1, keepdims=True)], -1))[
        ..., None
    ] * np.eye(3)


def follow(
    solid: Solid, histories: Array, controls: np.ndarray, step: float
) -> tuple[Array, np.ndarray]:
    """Two strains, two stresses and the dissipation[path, row], and each path's status.

    `histories`[path, row] are the time, the temperature and the two imposed values, which change
    linearly between rows. The first row is reached from rest at once. No step strains by more than
    `step`, and each path chooses its own.
    """
    count, rows = histories.shape[:2]
    rest = np.c_[histories[:, 0, :2], np.tile(controls == STRETCH, (count, 1))]
    starts = np.concatenate([rest[:, None], histories[:, :-1]], axis=1)
    out, status = np.full((count, rows, 5), np.nan), np.full(count, Status.OK.value)
    row, done, stride = np.zeros(count, int), np.zeros(count), np.ones(count)
    strains, pace, states = (
        np.zeros((count, 2)),
        np.zeros((count, 2)),
        np.zeros((count, solid.states)),
    )
    scales = np.maximum(
        abs(histories[..., 2:] * (controls != STRETCH)).max((1, 2)), 1e-6 * solid.packed[1]
    )
    while len(on := np.flatnonzero((row < rows) & (status == Status.OK))):
        share = np.minimum(stride[on], 1 - done[on])[:, None]
        first, change = starts[on, row[on]], histories[on, row[on]] - starts[on, row[on]]
        now, lapse = first + (done[on, None] + share) * change, share[:, 0] * change[:, 0]
        guess = strains[on] + (pace[on] * lapse[:, None]).clip(-step, step)
        found, stress, state, solved = _solve(
            solid, guess, now, lapse, states[on], controls, scales[on]
        )
        moved = abs(found - strains[on]).max(1)
        taken = solved & (moved <= step)
        stride[on] = share[:, 0] * np.where(
            solved, np.minimum(0.8 * step / (moved + 1e-12), 2), 0.25
        )
        at = on[taken]
        pace[at] = (
            (found - strains[on])[taken]
            / np.maximum(lapse[taken, None], 1e-300)
            * (lapse[taken, None] > 0)
        )
        strains[at], states[at] = found[taken], state[taken]
        done[at] += share[taken, 0]
        ended = done[on] > 1 - 1e-12
        at = on[ended]
        out[at, row[at]] = np.c_[found, stress, state[:, 0]][ended]
        row[at], done[at], stride[at] = row[at] + 1, 0, 1
        status[on[stride[on] < SHORTEST]] = Status.STALLED
        status[on[abs(strains[on]).max(1) > FURTHEST]] = Status.UNBOUNDED
    return out, status


def _solve(
    solid: Solid,
    strains: Array,
    now: Array,
    lapse: Array,
    states: Array,
    controls: np.ndarray,
    scales: Array,
) -> tuple[Array, Array, Array, np.ndarray]:
    """Newton's method, backing off when it overshoots, as it does across a yield point."""
    free, imposed = controls != STRETCH, now[:, 2:]
    strains = np.where(free, strains, np.log(np.where(free, 1, imposed)))
    stresses, after = np.zeros_like(strains), np.zeros_like(states)
    least, change = np.full(len(strains), np.inf), np.zeros_like(strains)
    solved, on = np.zeros(len(strains), bool), np.arange(len(strains))
    for _ in range(ITERATIONS):
        tried = strains[on, None] + NUDGE * np.eye(3, 2, -1)
        warm, long, before = (each[on].repeat(3, 0) for each in (now[:, 1], lapse, states))
        stress, state = advance(solid, sheets(tried).reshape(-1, 3, 3), warm, long, before, True)
        stress = stress[:, :2].reshape(-1, 3, 2)
        load = np.where(controls == NOMINAL, stress / np.exp(tried), stress)
        misses = (load - imposed[on, None]) / scales[on, None, None] * free
        size = np.nan_to_num(abs(misses[:, 0]).max(1), nan=np.inf)
        stresses[on], after[on], solved[on] = stress[:, 0], state[::3], size < 1e-7
        (a, c), (b, d) = ((misses[:, 1:] - misses[:, :1]) / NUDGE + np.diag(~free)).transpose(
            1, 2, 0
        )
        with np.errstate(all="ignore"):
            first, second = misses[:, 0].T
            newton = (
                np.c_[b * second - d * first, c * first - a * second] / (a * d - b * c)[:, None]
            )
        better, newton = (size < least[on])[:, None], np.nan_to_num(newton).clip(-0.1, 0.1)
        change[on] = np.where(better, newton, change[on] / 2)
        least[on], going = np.minimum(size, least[on]), ~solved[on]
        strains[on] += np.where(better, change[on], -change[on]) * going[:, None]
        if not len(on := on[going]):
            break
    return strains, stresses, after, solved
