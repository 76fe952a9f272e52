"""The equations across the gap, and their derivatives, from a model's kernels.

`drive` is the imposed mean rate and its first two derivatives in time.
"""

from typing import TypeAlias

import numpy as np

from rheoid.measurements import Array
from rheoid.simulate.fluid.block import GAIN, LANES, call
from rheoid.simulate.gap.grid import Grid
from rheoid.simulate.gap.lean import inner

Motion: TypeAlias = tuple[float, float, float]


@inner
def excess(z: Array, i: int) -> float:
    """By how much cell i's shear rate exceeds the mean."""
    last = z.shape[1] - 1
    return len(z) * ((z[i - 1, last] if i else 0.0) - z[i, last])


@inner
def load(g: Grid, blocks: np.ndarray, z: Array, rate: float, stress: Array) -> None:
    """Put a state into the lanes, and find each cell's shear stress."""
    for i in range(len(z)):
        stress[i] = g.solvent * rate + g.damping * excess(z, i)
    for m in range(blocks.shape[0]):
        for part in range(blocks.shape[1]):
            b, first = blocks[m, part], part * LANES
            count = min(LANES, len(z) - first)
            for n in range(count):
                b.constants[GAIN, n] = rate + excess(z, first + n)
                for c in range(4):
                    b.trial[c, n] = z[first + n, 4 * m + c]
            call(b.find_stresses, b)
            for n in range(count):
                stress[first + n] += g.moduli[m] * b.stresses[0, n]


@inner
def find_slope(
    g: Grid, blocks: np.ndarray, z: Array, drive: Motion, stress: Array, slope: Array
) -> None:
    """The conformations' rates of change, and the net torque on each face."""
    cells, last = len(z), z.shape[1] - 1
    load(g, blocks, z, drive[0], stress)
    for m in range(blocks.shape[0]):
        for part in range(blocks.shape[1]):
            b, first = blocks[m, part], part * LANES
            call(b.find_slope, b)
            for n in range(min(LANES, cells - first)):
                i = first + n
                before, after = max(i - 1, 0), min(i + 1, cells - 1)
                inward = g.diffusivities[4 * m] * g.inward[i]
                outward = g.diffusivities[4 * m] * g.outward[i]
                for c in range(4):
                    k = 4 * m + c
                    spread = inward * (z[before, k] - z[i, k]) + outward * (z[after, k] - z[i, k])
                    slope[i, k] = b.slope[c, n] + spread
    for i in range(cells - 1):
        torque = g.leverage[i] * stress[i] - g.leverage[i + 1] * stress[i + 1]
        slope[i, last] = torque - g.masses[i + 1] * (1 - (i + 1) / cells) * drive[1]
    slope[cells - 1, last] = 0.0


@inner
def linearise(
    g: Grid,
    blocks: np.ndarray,
    drive: Motion,
    shift: float,
    diagonal: Array,
    columns: Array,
    rows: Array,
    by_time: Array,
) -> None:
    """Write shift * mass - Jacobian at the loaded state, as `tridiagonal` takes it."""
    cells, last = len(rows), rows.shape[1] - 1
    diagonal[:] = 0.0
    for m in range(blocks.shape[0]):
        for part in range(blocks.shape[1]):
            b, first = blocks[m, part], part * LANES
            count = min(LANES, cells - first)
            call(b.find_jacobian, b)
            for n in range(count):
                i = first + n
                leak = g.diffusivities[4 * m] * (g.inward[i] + g.outward[i])
                for c in range(4):
                    for j in range(4):
                        diagonal[i, 4 * m + c, 4 * m + j] = -b.jacobian[c, j, n]
                    diagonal[i, 4 * m + c, 4 * m + c] += shift + leak
                b.constants[GAIN, n] = 1.0  # for the slope by the lane's own rate
            call(b.find_jacobian, b)
            for n in range(count):
                i = first + n
                for c in range(4):
                    k = 4 * m + c
                    by_time[i, k] = b.slope_by_rate[c, n] * drive[1]
                    columns[i, k] = -cells * b.slope_by_rate[c, n]
                    rows[i, k] = g.leverage[i] * g.moduli[m] * b.stress_by_state[c, n]
                    diagonal[i, k, last], diagonal[i, last, k] = -columns[i, k], -rows[i, k]
    for i in range(cells):
        columns[i, last] = rows[i, last] = -cells * g.damping * g.leverage[i]
    for i in range(cells - 1):
        diagonal[i, last, last] = shift * g.masses[i + 1] - rows[i, last] - rows[i + 1, last]
        by_time[i, last] = (g.leverage[i] - g.leverage[i + 1]) * g.solvent * drive[1]
        by_time[i, last] -= g.masses[i + 1] * (1 - (i + 1) / cells) * drive[2]
    for k in range(last):  # the outer wall is at rest
        diagonal[cells - 1, last, k] = 0.0
    diagonal[cells - 1, last, last] = 1.0
    columns[cells - 1, last] = by_time[cells - 1, last] = 0.0


@inner
def balance(g: Grid, blocks: np.ndarray, z: Array, rate: float, stress: Array) -> None:
    """Set the velocities that make the torque uniform, as it is without inertia."""
    load(g, blocks, z, rate, stress)
    torque, change = 0.0, 0.0
    for i in range(len(z)):
        torque += stress[i] / len(z)
    for i in range(len(z) - 1):
        change -= (torque / g.leverage[i] - stress[i]) / (g.damping * len(z))
        z[i, z.shape[1] - 1] += change


@inner
def measure(
    g: Grid, blocks: np.ndarray, z: Array, drive: Motion, stress: Array, out: Array
) -> None:
    """The moving wall's stress, and the means of N1 and N2."""
    load(g, blocks, z, drive[0], stress)
    for column in range(len(out)):
        total = g.solvent * drive[0] * len(z) if column == 0 else 0.0
        for m in range(blocks.shape[0]):
            for i in range(len(z)):
                total += g.moduli[m] * blocks[m, i // LANES].stresses[column, i % LANES]
        out[column] = total / len(z)
    if g.masses[0]:
        out[0] = g.leverage[0] * stress[0] + g.masses[0] / 2 * drive[1]
