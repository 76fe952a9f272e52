"""A shell with no rotational unknowns, whose wall keeps its volume however thick it is.

Each element is two cells. A cell takes its length from its element and its curvature from the node
that it touches, so it depends on three nodes. Its layers lie at fixed volumes from the middle.
"""

import math

import numpy as np

from rheoid.measurements import Array
from rheoid.simulate.cache import entry

BAND = 5
LAYERS = 2
# Gauss points through the volume, then the two surfaces and the middle.
DEPTHS = (-0.5 / math.sqrt(3), 0.5 / math.sqrt(3), -0.5, 0.5, 0.0)


@entry
def _lengths(x: Array, cell: int, last: int, ends: Array, volume: float, out: Array) -> None:
    """Each layer's meridional length, radius and offset. `x` is the (r, z) of the three nodes."""
    ar, az, br, bz = x[2] - x[0], x[3] - x[1], x[4] - x[2], x[5] - x[3]
    a = 0.0 if cell == 0 else math.sqrt(ar * ar + az * az)
    b = 0.0 if cell == last else math.sqrt(br * br + bz * bz)
    ar, az = (ends[0], ends[1]) if cell == 0 else (ar / a, az / a)
    br, bz = (ends[2], ends[3]) if cell == last else (br / b, bz / b)
    bend = 4 * (ar * bz - az * br) / (1 + ar * br + az * bz) / (a + b)
    length, normal, other = (a, az, x[0]) if cell % 2 else (b, bz, x[4])
    radius = 0.75 * x[2] + 0.25 * other
    # The normal turns towards the node's, which matters next to the axis.
    own = (
        az
        if cell == 0
        else bz
        if cell == last
        else (az + bz) / math.sqrt(2 + 2 * (ar * br + az * bz))
    )
    normal = (normal + own) / 2
    mean, product = bend + normal / radius, bend * normal / radius
    # The offset that encloses a depth of volume, as a series, which no curvature makes singular.
    second, third = mean * mean / 2 - product / 3, 5 * mean * (product / 6 - mean * mean / 8)
    for layer in range(len(out)):
        depth = DEPTHS[layer] * volume / (math.pi * radius * length)
        offset = depth * (1 + depth * (-mean / 2 + depth * (second + depth * third)))
        out[layer, 0] = length * (1 + bend * offset)
        out[layer, 1] = radius + normal * offset
        out[layer, 2] = offset


@entry
def _gather(nodes: Array, cell: int, x: Array) -> int:
    """The cell's three nodes, an end standing in for a missing one; and the first's place."""
    middle = (cell + 1) // 2
    for k in range(3):
        node = min(max(middle - 1 + k, 0), len(nodes) - 1)
        x[2 * k], x[2 * k + 1] = nodes[node, 0], nodes[node, 1]
    return middle - 1


@entry
def measure(nodes: Array, ends: Array, volumes: Array, layers: int) -> Array:
    """Length, radius and offset[cell, layer]. `ends` are the two ends' fixed tangents."""
    out, x = np.empty((len(volumes), layers, 3)), np.empty(6)
    for cell in range(len(volumes)):
        _gather(nodes, cell, x)
        _lengths(x, cell, len(volumes) - 1, ends, volumes[cell], out[cell])
    return out


@entry
def assemble(
    nodes: Array, ends: Array, volumes: Array, stresses: Array, tangents: Array
) -> tuple[Array, Array]:
    """Internal forces and their banded stiffness, by differences of the cells' shapes.

    `stresses`[cell, layer, 2] are true, and `tangents` are their slopes by the true strains.
    """
    size, last = 2 * len(nodes), len(volumes) - 1
    forces, band = np.zeros(size), np.zeros((2 * BAND + 1, size))
    x, at, moved = np.empty(6), np.empty((LAYERS, 3)), np.empty((LAYERS, 3))
    slopes, works = np.empty((6, LAYERS, 2)), np.empty((6, 2))
    for cell in range(len(volumes)):
        first, volume = 2 * _gather(nodes, cell, x), volumes[cell]
        _lengths(x, cell, last, ends, volume, at)
        h, weight, stress = 1e-5 * at[0, 0], volume / LAYERS, stresses[cell]
        for i in range(max(-first, 0), min(size - first, 6)):
            slopes[i] = 0.0
            for side in range(2):
                x[i] += h * (1 - 2 * side)
                _lengths(x, cell, last, ends, volume, moved)
                x[i] -= h * (1 - 2 * side)
                works[i, side] = _work(stress, at, moved)
                for layer in range(LAYERS):
                    for a in range(2):
                        change = moved[layer, a] / at[layer, a] - 1
                        slopes[i, layer, a] += (1 - 2 * side) * change / (2 * h)
            forces[first + i] += weight * (works[i, 0] - works[i, 1]) / (2 * h)
            for j in range(max(-first, 0), i + 1):
                second = works[i, 0] + works[i, 1]
                if j < i:
                    x[i], x[j] = x[i] + h, x[j] + h
                    _lengths(x, cell, last, ends, volume, moved)
                    x[i], x[j] = x[i] - h, x[j] - h
                    second = _work(stress, at, moved) - works[i, 0] - works[j, 0]
                upper = lower = second / h**2
                for layer in range(LAYERS):
                    for a in range(2):
                        for b in range(2):
                            stiff = tangents[cell, layer, a, b] - (a == b) * stress[layer, a]
                            lower += slopes[i, layer, a] * stiff * slopes[j, layer, b]
                            upper += slopes[j, layer, a] * stiff * slopes[i, layer, b]
                band[BAND + i - j, first + j] += weight * lower
                if j < i:
                    band[BAND + j - i, first + i] += weight * upper
    return forces, band


@entry
def _work(stress: Array, at: Array, moved: Array) -> float:
    total = 0.0
    for layer in range(LAYERS):
        for a in range(2):
            total += stress[layer, a] * (moved[layer, a] - at[layer, a]) / at[layer, a]
    return total
