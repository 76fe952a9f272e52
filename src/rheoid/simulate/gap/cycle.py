"""Find the state that a pass returns to, sooner than by waiting for it.

Anderson's method would as soon find an unstable cycle as a stable one, and the unstable one here
is uniform shear. So it extrapolates only while the last passes show nothing that grows.
"""

from collections.abc import Callable

import numpy as np

from rheoid.measurements import Array
from rheoid.simulate.block import XY, Status

MAX_PASSES = 300
MEMORY = 6
ROUGH = 1e-3  # the tolerance of the first passes, which only have to get near
GROWING = 1e-3  # a departure from uniform shear must settle to this share of itself, however small

# From a state, its unknowns' peaks, a tolerance and whether to record: the status. The state
# and the peaks are changed in place.
Pass = Callable[[Array, Array, float, bool], int]


def settle(advance: Pass, z: Array, tolerance: float, decay: float, inertia: bool) -> int:
    """Record a pass that ends where it began. A pass forgets at least `decay` of its start."""
    peak = np.zeros(z.shape[1])
    starts: list[Array] = []
    ends: list[Array] = []
    rough, leapt, previous = True, False, np.inf
    for _ in range(MAX_PASSES):
        end, aim = z.copy(), max(ROUGH, tolerance) if rough else tolerance
        peak *= 0.5
        status = advance(end, peak, aim * max(decay, 0.01), not rough)
        if status != Status.OK:
            if not leapt:
                return status
            z, starts, ends, leapt, peak = ends[-1], [], [], False, np.zeros_like(peak)
            continue
        scale = _scale(peak, inertia)
        starts, ends = [*starts[-MEMORY:], z], [*ends[-MEMORY:], end]
        spread = _rms(scale * (end - end.mean(0))) + 1e-7
        miss = _size(scale * (end - z), spread, aim)
        if leapt and miss > 3 * previous:  # the passes remembered no longer describe this state
            z, starts, ends, leapt = ends[-2], [], [], False
            continue
        target = _extrapolate(np.array(starts), np.array(ends), scale, spread)
        leapt, previous = target is not None, miss
        distance = miss / decay if target is None else _size(scale * (target - z), spread, aim)
        if max(miss, distance) < 1 or miss < 0.03 * decay:
            if not rough:
                return Status.OK
            z = end if target is None else target
            starts, ends, rough, leapt = [], [], False, False
        else:
            z = end if target is None else target
    return Status.UNSETTLED


def _scale(peak: Array, inertia: bool) -> Array:
    """The weight of each unknown. Without inertia the velocities follow from the rest."""
    sizes = np.maximum(peak[:-1].reshape(-1, 4), peak[XY:-1:4, None].clip(None, 1))
    return np.append(1 / (sizes + 1e-100), inertia / (peak[-1] + 1e-100) * 1e-2)


def _rms(a: Array) -> float:
    """Across the gap, of the largest unknown."""
    return float(np.sqrt((a * a).sum(0).max() / len(a)))


def _size(change: Array, spread: float, aim: float) -> float:
    growing = max(GROWING, 10 * aim) * spread
    return max(_rms(change) / aim, _rms(change - change.mean(0)) / growing)


def _extrapolate(starts: Array, ends: Array, scale: Array, spread: float) -> Array | None:
    """Where the passes are heading, or None if that cannot be told."""
    if len(starts) < 2:
        return None
    both = np.array([starts, ends]) * scale
    mean = both.mean(2, keepdims=True)
    before, after = (mean + (both - mean) / min(spread, 1)).reshape(2, len(starts), -1)
    for first in range(len(starts) - 1):  # the oldest passes are the first to mislead
        moves, results = before[first:-1] - before[-1], after[first:-1] - after[-1]
        lengths = np.sqrt((moves * moves).sum(1))[:, None] + 1e-100
        moves, results = moves / lengths, results / lengths
        ridge = 1e-12 * np.eye(len(moves))
        response = np.linalg.solve(moves @ moves.T + ridge, moves @ results.T)
        if np.linalg.eigvals(response).real.max() < 1:
            gains = results - moves
            weights = np.linalg.solve(gains @ gains.T + ridge, gains @ (before[-1] - after[-1]))
            return ends[-1] + np.einsum(
                "p,pck->ck", weights / lengths[:, 0], ends[first:-1] - ends[-1]
            )
    return None
