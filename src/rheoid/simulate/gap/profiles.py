"""What the flow looks like across the gap."""

from dataclasses import replace

import numpy as np

from rheoid.measurements import Array
from rheoid.models import Fluid
from rheoid.simulate.fluid.engine import Run
from rheoid.simulate.fluid.modes import Modes
from rheoid.simulate.gap.solver import Gap

SUSPECT = 0.005  # an unevenness on two cells that calls for the whole mesh
BANDED = 0.02


def velocities(fluid: Fluid, run: Run, gap: Gap, gain: float = 1) -> tuple[Array, Array]:
    """Positions from the moving wall (0) to the other (1), and velocity[..., stop, position].

    Velocities are over the gap's width, so the moving wall's is about the imposed rate.
    """
    velocity = Modes(fluid, gain, gap).across_gap(run, profiles=True).velocity
    return gap.positions, velocity.reshape(*fluid.shape, *velocity.shape[1:])


def banding(modes: Modes, run: Run, gap: Gap, gain: float = 1) -> Array:
    """For each fluid, the widest range of shear rates across the gap over the peak imposed rate.

    It is 0 where that is under BANDED, and infinite where the resolved flow fails or never repeats.
    Two cells hold uniform shear and its longest disturbance, the one that diffusion damps least,
    so they test its stability cheaply. Only fluids in which that grows get the whole mesh.
    """
    found = np.zeros(len(modes.moduli))
    if run.flow != "shear":
        return found
    stops = run.stops[[0, -1]] if run.mirror else run.stops
    rough = replace(run, stops=stops, tolerance=max(run.tolerance, 1e-3), columns=1)
    gains = np.array([gain], float)
    screen = modes.with_gap(replace(gap, cells=2)).across_gap(rough, gains)
    if (suspects := screen.unevenness > SUSPECT).any():
        found[suspects] = modes.with_gap(gap).across_gap(rough, gains, suspects).unevenness
    return np.where(found < BANDED, 0.0, found)
