"""Build an atlas, by halving boxes where a quadratic misses the simulator most."""

from collections.abc import Callable

import numpy as np

from rheoid.infer.estimators.atlas import Atlas
from rheoid.measurements import Array

SPLIT = 0.3  # the share of the boxes that each round halves
FINE = 0.1  # of the noise: a box this accurate is left alone


def chart(
    simulate: Callable[[Array], Array],
    noise: Callable[[Array], Array],
    size: int,
    boxes: int,
    rng: np.random.Generator,
) -> Atlas:
    """At most so many `boxes` in `size` coordinates. Those where a simulation fails are left out.

    `simulate` maps coordinates[sample, size] to features[sample, feature], and `noise` maps
    features to their usual errors, which say how much accuracy is worth having.
    """
    rows, columns = np.triu_indices(size + 1)
    design = _design(size, 2 * len(rows), rng)
    u = np.c_[np.ones(len(design)), design]
    basis = u[:, rows] * u[:, columns]
    solver = np.linalg.pinv(basis)
    involves = np.array(
        [(rows > 0) * (1 * (rows == k) + (columns == k)) for k in range(1, size + 1)]
    )

    def fitted(centres: Array, spreads: Array) -> list[Array]:
        points = centres[:, None] + spreads[:, None] * design
        features = simulate(points.reshape(-1, size)).reshape(*points.shape[:2], -1).mT
        terms = features @ solver.T
        squares = ((terms @ basis.T - features) ** 2).sum(-1)
        return [centres, spreads, terms, np.sqrt(squares / (len(design) - len(rows)))]

    atlas = fitted(np.full((1, size), 0.5), np.full((1, size), 12**-0.5))
    while True:
        centres, spreads, terms, errors = atlas
        scales = noise(terms[..., 0])
        misses = np.nan_to_num(np.sqrt(((errors / scales) ** 2).mean(1)), nan=100)
        needs = np.where(misses > FINE, misses * np.sqrt(spreads.prod(1)), 0)
        count = min(int(SPLIT * len(needs)) + 1, boxes - len(needs), int(np.sum(needs > 0)))
        if count <= 0:
            sound = np.isfinite(errors).all(1)
            return Atlas(*(each[sound].astype(np.float32) for each in (*atlas, scales)))
        halved, whole = np.split(np.argsort(-needs), [count])
        bends = ((terms[halved] / scales[halved, :, None]) ** 2).sum(1) @ involves.T
        across = np.eye(size)[np.where(np.isnan(bends), spreads[halved], bends).argmax(1)]
        shift, narrower = across * spreads[halved] * 3**0.5 / 2, spreads[halved] * (1 - across / 2)
        halves = fitted(
            np.vstack([centres[halved] - shift, centres[halved] + shift]), np.tile(narrower, (2, 1))
        )
        atlas = [np.concatenate([old[whole], new]) for old, new in zip(atlas, halves, strict=True)]


def _design(size: int, count: int, rng: np.random.Generator) -> Array:
    """Points in a box of unit variance, in opposite pairs, and denser near the walls."""
    slices = rng.permuted(np.tile(np.arange(count // 2), (size, 1)), axis=1).T
    half = 3**0.5 * np.cos(np.pi * (slices + 0.5) / (count // 2))
    return np.vstack([half, -half])
