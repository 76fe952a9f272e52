"""One fluid on one mesh, as the arrays that compiled code works on.

A state is z[cell, unknown]: each mode's four components of A - I, and last the departure from
uniform shear of the angular velocity at the cell's outer face, which is zero at the wall.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rheoid.measurements import Array
from rheoid.simulate.fluid.block import BLOCK, GROUP, LANES, RELAXATION_RATE, XY
from rheoid.simulate.gap.settings import Settings

# With no solvent a band's rate has no bound. So departures from uniform shear meet at least this
# share of the fluid's viscosity, which leaves uniform shear as it is. A band that needs less
# would fill only about a fiftieth of the gap.
LEAST_SOLVENT = 1e-2


class Grid(NamedTuple):
    moduli: Array
    diffusivities: Array  # for each component of each mode
    solvent: float
    damping: float  # the viscosity that departures from uniform shear meet
    leverage: Array  # the torque of a unit stress in each cell
    inward: Array  # each cell's weights in the Laplacian
    outward: Array
    masses: Array  # at each face, from the moving wall


def make_grid(gap: Settings, constants: Array, moduli: Array, solvent: float, rate: float) -> Grid:
    """For a fluid whose modes have constants[mode, constant], sheared at up to `rate`."""
    relaxing = constants[:, RELAXATION_RATE]
    damping = max(solvent, LEAST_SOLVENT * (moduli / (relaxing + rate)).sum(), 1e-100)
    diffusivities = np.repeat(gap.diffusion**2 * relaxing, 4)
    return Grid(np.array(moduli), diffusivities, float(solvent), float(damping), *_mesh(gap))


def radii(gap: Settings) -> Array:
    """Of the faces, over the inner radius."""
    return (1 + gap.curvature) ** np.linspace(0, 1, gap.cells + 1)


@lru_cache(maxsize=16)
def _mesh(gap: Settings) -> tuple[Array, Array, Array, Array]:
    faces = radii(gap)
    squares = faces[:-1] * faces[1:]
    inward = (gap.cells / gap.stretch) ** 2 / squares
    outward = inward.copy()
    inward[0] = outward[-1] = 0  # no stress diffuses through a wall
    # Scaled so that a torque is the mean stress across the gap.
    scale = (1 / squares).mean()
    masses = gap.density * (gap.width * gap.stretch) ** 2 * faces**4 / gap.cells
    return scale * squares, inward, outward, scale * masses


def make_blocks(cells: int, constants: Array, kernels: dict[str, int]) -> np.ndarray:
    """Blocks[mode, part], whose lanes are cells. A lane's gain is its cell's shear rate."""
    shape = len(constants), -(-cells // LANES)
    size = shape[0] * shape[1] * BLOCK.itemsize
    blocks = np.zeros(size, np.uint8).view(BLOCK).reshape(shape)
    blocks["constants"][:, :, : constants.shape[1]] = constants[:, None, :, None]
    blocks["flow"][..., XY] = blocks["rate"] = 1
    blocks["groups"] = LANES // GROUP
    for name, address in kernels.items():
        blocks[name] = address
    return blocks
