"""A surface of revolution's outline: points[time, point] of (r, z), from the tip to the neck."""

import numpy as np

from rheoid.measurements import Array

ORDER = 4  # of the derivative that smoothing penalises


def arc(points: Array) -> Array:
    """The distance of each point from the first, along the outline."""
    chords = np.linalg.norm(np.diff(points, axis=-2), axis=-1)
    return np.insert(np.cumsum(chords, axis=-1), 0, 0, axis=-1)


def smoothed(points: Array) -> Array:
    """Whittaker's smoother along the wall, as strong as each frame's marginal likelihood asks."""
    places, penalty = arc(points.mean(0)), np.eye(points.shape[1])
    for order in range(1, ORDER + 1):
        penalty = np.diff(penalty, axis=0) / (places[order:] - places[:-order])[:, None]
    # So scaled, noise counts alike where the points are dense and where they are sparse.
    penalty /= np.linalg.norm(penalty, axis=1, keepdims=True)
    _, sizes, modes = np.linalg.svd(penalty, full_matrices=False)
    parts = modes @ points
    stiffness = np.logspace(-3, 12, 61)[:, None] * sizes**2
    removed = stiffness / (1 + stiffness)
    cost = np.log((parts**2).sum(-1) @ removed.T + 1e-300) - np.log(removed).mean(1)
    return points - modes.T @ (removed[cost.argmin(1), :, None] * parts)


def geometry(points: Array) -> tuple[Array, Array, Array]:
    """Each point's length of outline, the radial part of its normal, and its two curvatures.

    They are those of the circle through the point and its neighbours. The ends take the next's.
    """
    chords = np.diff(points[..., 0] + 1j * points[..., 1])
    before, after = chords[..., :-1], chords[..., 1:]
    turn, span = np.angle(after / before), abs(before) + abs(after)
    radial = np.sin(np.angle(before) + turn * abs(before) / span)
    curvatures = 2 * np.sin(turn) / abs(before + after), radial / points[..., 1:-1, 0]
    rows = np.arange(-1, points.shape[-2] - 1).clip(0, points.shape[-2] - 3)
    bends = np.stack(curvatures, -1)[..., rows, :]
    return span[..., rows] / 2, bends[..., 1] * points[..., 0], bends


def from_stretches(first: Array, stretches: Array) -> Array:
    """The outline with these meridional and hoop stretches, given that it never folds back."""
    radii = first[:, 0] * stretches[..., 1]
    chords = np.diff(arc(first)) * (stretches[:, 1:, 0] + stretches[:, :-1, 0]) / 2
    rises = np.sqrt(np.maximum(chords**2 - np.diff(radii) ** 2, 0))
    return np.stack([radii, first[0, 1] + np.insert(rises.cumsum(1), 0, 0, axis=1)], -1)


def distance(first: Array, second: Array) -> Array:
    """The mean distance between pairs of points."""
    return np.linalg.norm(first - second, axis=-1).mean(-1)
