"""Stresses in a blown wall from its outer surface, by equilibrium without bending.

The wall may be thick. It keeps its volume, the pressure acts on its inner surface, and each stress
less the normal one is taken as even through it. Pairs are meridional and hoop.
"""

from typing import NamedTuple

import numpy as np

from rheoid.measurements import Array
from rheoid.signals.wall.outline import geometry

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)


class Membrane(NamedTuple):
    """All are [time, point]. `stretches` are those of the surface that halves the wall's volume.

    `radial` is the radial part of the normal. Where it vanishes, equilibrium says nothing.
    """

    stretches: Array
    stresses: Array
    thickness: Array
    radial: Array
    curvatures: Array


def membrane(outer: Array, thickness: Array, pressure: Array, force: Array) -> Membrane:
    """`outer`[time, point] is (r, z), at rest at first. The rod's `force` pushes on the tip."""
    with np.errstate(divide="ignore", invalid="ignore"):
        lengths, radial, curvatures = geometry(outer)
        sizes = np.stack([lengths, outer[..., 0]], -1)
        volume = _volume(thickness, curvatures[0]) / (sizes / sizes[0]).prod(-1)
        depth, half = _depth(volume, curvatures), _depth(volume / 2, curvatures)
        middle = sizes * (1 - curvatures * half[..., None])

        depths = np.multiply.outer((_NODES + 1) / 2, depth)[..., None]
        shrunk = 1 - curvatures * depths
        bends, radii = curvatures / shrunk, outer[..., :1] * shrunk[..., 1:]

        def through(values: Array) -> Array:
            return np.moveaxis(np.tensordot(_WEIGHTS / 2, values, 1), -1, 0) * depth

        # Along the normal, a s1 + b s2 is the pressure. Along the axis, c s1 + d s2 is the force:
        # the normal stress on a cut through the wall balances the pressure on the cavity's section.
        a, b = through(bends)
        c, d = through(np.pi * (radii * radial[..., None] * [2, 0] - radii**2 * bends))
        load, pull = pressure[:, None], force[:, None]
        stresses = (
            np.stack([d * load - b * pull, a * pull - c * load], -1) / (a * d - b * c)[..., None]
        )
        return Membrane(middle / middle[0], stresses, depth, radial, curvatures)


def _volume(depth: Array, curvatures: Array) -> Array:
    """What lies within this depth, under a unit of the outer surface."""
    return depth - curvatures.sum(-1) * depth**2 / 2 + curvatures.prod(-1) * depth**3 / 3


def _depth(volume: Array, curvatures: Array) -> Array:
    """The inverse of `_volume` by Newton's method, and NaN where the wall would not fit."""
    depth = volume
    for _ in range(12):
        shrunk = 1 - curvatures * depth[..., None]
        depth = depth + (volume - _volume(depth, curvatures)) / shrunk.prod(-1)
    found = (abs(_volume(depth, curvatures) / volume - 1) < 1e-6) & (shrunk > 0).all(-1)
    return np.where(found, depth, np.nan)
