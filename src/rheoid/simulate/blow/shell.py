"""A wall as cells: its strains, its forces, its surfaces and the volume that it encloses."""

import numpy as np

from rheoid.measurements import Array
from rheoid.simulate.blow.cells import BAND, LAYERS, assemble, measure
from rheoid.simulate.blow.process import Wall

ROUNDING = 0.3  # of the thickness


def enclosed(nodes: Array) -> float:
    """The volume of revolution, between the planes of the two ends."""
    (a, low), (b, high) = nodes[:-1].T, nodes[1:].T
    return float(np.pi / 3 * (a * a + a * b + b * b) @ (high - low))


def swelling(nodes: Array) -> tuple[Array, Array]:
    """The gradient of `enclosed`, and its second derivatives in banded form."""
    (a, low), (b, high) = nodes[:-1].T, nodes[1:].T
    rise, by_a, by_b, disc = high - low, 2 * a + b, a + 2 * b, a * a + a * b + b * b
    none = 0 * rise
    first = by_a * rise, -disc, by_b * rise, disc
    second = (
        (2 * rise, -by_a, rise, by_a),
        (-by_a, none, -by_b, none),
        (rise, -by_b, 2 * rise, by_b),
        (by_a, none, by_b, none),
    )
    gradient, band = np.zeros(nodes.size), np.zeros((2 * BAND + 1, nodes.size))
    for j in range(4):
        columns = slice(j, j + 2 * len(rise), 2)
        gradient[columns] += first[j]
        for i in range(4):
            band[BAND + i - j, columns] += second[i][j]
    return np.pi / 3 * gradient, np.pi / 3 * band


def at_nodes(cells: Array) -> Array:
    """The sum over the cells that touch each node."""
    return np.r_[cells[0], cells[1:-1:2] + cells[2::2], cells[-1]]


def _rounded(nodes: Array, reach: float) -> Array:
    """Spread each corner over about `reach`: a shell cannot bend more sharply than it is thick."""
    sides = np.diff(nodes, axis=0) @ [1, 1j]
    width = reach / abs(sides).mean()
    count = min(int(3 * width), len(sides) - 1)
    weights = np.exp(-0.5 * (np.arange(-count, count + 1) / width) ** 2)
    padded = np.pad(np.unwrap(np.angle(sides)), count, "reflect", reflect_type="odd")
    turned = abs(sides) * np.exp(1j * np.convolve(padded, weights / weights.sum(), "valid"))
    moves = np.r_[0, np.cumsum(turned - sides)]
    moves -= moves[-1] * np.linspace(0, 1, len(nodes))
    return nodes + np.c_[moves.real, moves.imag]


class Shell:
    """`nodes` are on the surface that halves the wall's volume. `held` marks fixed coordinates."""

    def __init__(self, wall: Wall) -> None:
        inner, outer = wall.inner, wall.outer
        shares = np.linspace(0, 1, 21)
        depth, surfaces = (
            np.hypot(*(outer - inner).T),
            inner + shares[:, None, None] * (outer - inner),
        )
        pieces = (
            np.hypot(*np.diff(surfaces, axis=1).T) * (surfaces[:, 1:, 0] + surfaces[:, :-1, 0]).T
        )
        grown = np.cumsum(np.c_[0 * pieces[:, 0], pieces[:, 1:] + pieces[:, :-1]], axis=1)
        halves = np.array([np.interp(0.5, each / each[-1], shares) for each in grown])
        middle = np.r_[halves[0], (halves[1:] + halves[:-1]) / 2, halves[-1]]
        self.nodes = _rounded(inner + middle[:, None] * (outer - inner), ROUNDING * depth.max())

        quads = [
            np.array([inner[i], outer[i], outer[i + 1], inner[i + 1], inner[i]])
            for i in range(len(depth) - 1)
        ]
        near, far = self.nodes[:-1, 0], self.nodes[1:, 0]
        sides = np.c_[3 * near + far, near + 3 * far] / (4 * (near + far))[:, None]
        self.volumes = (np.array([enclosed(each) for each in quads])[:, None] * sides).ravel()
        self.masses = wall.density * at_nodes(self.volumes)
        self.temperatures = np.repeat(wall.temperatures, 2 * LAYERS)

        closed, neck = inner[0, 0] == 0, self.nodes[-1] - self.nodes[-2]
        last = (0, 1) if wall.sliding else neck / np.hypot(*neck)
        self._ends = np.array([*((1, 0) if closed else (0, 1)), *last], float)
        self.held = np.zeros(self.nodes.shape, bool)
        self.held[0, 0], self.held[-1] = closed, (not wall.sliding, True)
        self._first = measure(self.nodes, self._ends, self.volumes, 5)
        # The wall inside the middle surface keeps its volume, so the cavity is less by a constant.
        self.lining = enclosed(self.nodes) - enclosed(inner)

    def stretches(self, nodes: Array) -> Array:
        """Meridional and hoop[cell, layer]."""
        return (
            measure(nodes, self._ends, self.volumes, LAYERS)[..., :2] / self._first[:, :LAYERS, :2]
        )

    def forces(self, nodes: Array, stresses: Array, tangents: Array) -> tuple[Array, Array]:
        return assemble(nodes, self._ends, self.volumes, stresses, tangents)

    def section(self, nodes: Array) -> tuple[Array, Array, Array]:
        """Each node's offsets to the two surfaces and its area; each element's middle stretches."""
        cells = measure(nodes, self._ends, self.volumes, 5)
        areas = np.pi * cells[:, 4, 0] * cells[:, 4, 1]
        offsets = np.array([at_nodes(cells[:, side, 2] * areas) for side in (2, 3)]) / at_nodes(
            areas
        )
        sums = (each[:, 4, :2].reshape(-1, 2, 2).sum(1) for each in (cells, self._first))
        return offsets, at_nodes(areas), np.divide(*sums)

    def normals(self, nodes: Array) -> Array:
        along = np.diff(nodes, axis=0)
        along /= np.hypot(*along.T)[:, None]
        along = np.vstack([self._ends[:2], along[1:] + along[:-1], self._ends[2:]])
        return along[:, ::-1] * [1, -1] / np.hypot(*along.T)[:, None]
