"""One implicit step: the wall's motion and the cavity's pressure together, by Newton's method."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgError, solve_banded

from rheoid.measurements import Array
from rheoid.models.solids.law import Solid
from rheoid.simulate.blow.cells import BAND, LAYERS
from rheoid.simulate.blow.contact import Contact, from_mould, from_rod
from rheoid.simulate.blow.process import ATMOSPHERE, GAS, Process, Supply
from rheoid.simulate.blow.shell import Shell, enclosed, swelling
from rheoid.simulate.solid.engine import advance
from rheoid.simulate.solid.loading import sheets

ITERATIONS = 14
SETTLED = 0.01  # of the largest strain in a step: Newton's last correction
NUDGE = 1e-7


@dataclass(frozen=True, eq=False)
class Moment:
    """`loads` are each tool's on each node, and `mass` is that of the air."""

    time: float
    nodes: Array
    velocities: Array
    pressure: float
    mass: float
    strains: Array
    stresses: Array
    states: Array
    loads: list[Array]
    rod_force: float = 0.0


class Stepper:
    def __init__(self, solid: Solid, process: Process) -> None:
        self.solid, self.process, self.shell = solid, process, Shell(process.wall)
        rod, mould = process.rod, process.mould
        # Each tool, and which of the wall's surfaces it meets.
        self._tools = [(Contact(from_rod(rod), rod.friction, rod.tip), 0)] if rod else []
        if mould:
            self._tools.append((Contact(from_mould(mould), mould.friction, lambda time: 0.0), 1))
        self._gas = GAS * process.air_temperature

    def cavity(self, nodes: Array) -> float:
        return enclosed(nodes) - self.shell.lining

    def rest(self) -> Moment:
        nodes, none = self.shell.nodes, np.zeros((len(self.shell.volumes), LAYERS, 2))
        mass = ATMOSPHERE * (self.cavity(nodes) + self.process.dead_volume) / self._gas
        states = np.zeros((none.size // 2, self.solid.states))
        loads: list[Array] = [np.zeros(len(nodes)) for _ in self._tools]
        return Moment(0.0, nodes, 0 * nodes, 0.0, mass, none, none, states, loads)

    def begin(self, now: Moment, offsets: Array, areas: Array) -> None:
        for (tool, side), loads in zip(self._tools, now.loads, strict=True):
            tool.settle(now.nodes, now.time, abs(offsets[side]), areas, loads)

    def step(self, now: Moment, time: float, supply: Supply) -> Moment | None:
        """The state at `time`, or None if it was not found."""
        lapse, largest = time - now.time, self.process.step
        nodes, pressure = now.nodes + lapse * now.velocities, now.pressure
        if not abs(self._strains(nodes) - now.strains).max() < 3 * largest:
            nodes = now.nodes.copy()
        if (rod := self.process.rod) and now.loads[0].any():
            # What lies on the rod goes with it, and draws the rest along.
            first = np.flatnonzero(now.loads[0])[0]
            lag = rod.tip(time) - rod.tip(now.time) - (nodes - now.nodes)[first, 1]
            nodes[:, 1] += (
                lag * np.linspace(1.2, 0, len(nodes)).clip(0, 1) * (first < len(nodes) / 6)
            )
        strains = self._strains(nodes)
        last, share = np.inf, 1.0
        for _ in range(ITERATIONS):
            try:
                move, rise = self._correction(now, time, supply, nodes, strains, pressure)
            except (LinAlgError, ValueError):
                return None
            size = np.nan_to_num(abs(self._strains(nodes + move) - strains).max(), nan=1)
            done = size < SETTLED * largest and abs(rise) < 1e-3 * (ATMOSPHERE + abs(pressure))
            # A correction that does not shrink is swinging about a yield point or a contact.
            if size > 10 * largest:
                return None
            share = max(share / 2, 0.2) if size > 0.9 * last else min(1.5 * share, 1)
            taken, last = 1 if done else min(share, largest / max(size, 1e-300)), size
            nodes, pressure = nodes + taken * move, pressure + taken * rise
            if not np.isfinite(strains := self._strains(nodes)).all():
                return None
            if done:
                stresses, states = self._respond(now, lapse, strains)
                pushes = [tool.push(nodes, time) for tool, _ in self._tools]
                force = -float(pushes[0][0][:, 1].sum()) if self.process.rod else 0.0
                mass, speeds = now.mass + lapse * supply.rate(pressure), (nodes - now.nodes) / lapse
                loads = [each[2] for each in pushes]
                return Moment(
                    time, nodes, speeds, pressure, mass, strains, stresses, states, loads, force
                )
        return None

    def _strains(self, nodes: Array) -> Array:
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.log(self.shell.stretches(nodes))

    def _respond(self, now: Moment, lapse: float, strains: Array) -> tuple[Array, Array]:
        gradients = sheets(strains.reshape(-1, 2))
        stress, states = advance(
            self.solid, gradients, self.shell.temperatures, lapse, now.states, True
        )
        return stress[:, :2].reshape(strains.shape), states

    def _correction(
        self,
        now: Moment,
        time: float,
        supply: Supply,
        nodes: Array,
        strains: Array,
        pressure: float,
    ) -> tuple[Array, float]:
        shell, lapse = self.shell, time - now.time
        base, *nudged = (
            self._respond(now, lapse, strains + e)[0] for e in NUDGE * np.eye(3, 2, -1)
        )
        tangents = (np.stack(nudged, axis=-1) - base[..., None]) / NUDGE
        forces, band = shell.forces(nodes, np.ascontiguousarray(base), tangents)
        area, turning = swelling(nodes)
        inertia = shell.masses.repeat(2) / lapse**2
        forces += inertia * (nodes - now.nodes - lapse * now.velocities).ravel() - pressure * area
        band -= pressure * turning
        band[BAND] += inertia
        for tool, _ in self._tools:
            push, stiffness, _ = tool.push(nodes, time)
            forces -= push.ravel()
            for i in range(2):
                for j in range(2):
                    band[BAND + i - j, j::2] += stiffness[:, i, j]
        band[BAND, shell.held.ravel()] = 1e30
        relief, per_pascal = solve_banded((BAND, BAND), band, np.c_[-forces, area]).T

        # The gas law, with the mass that has flowed in by the step's end.
        volume, whole = self.cavity(nodes) + self.process.dead_volume, ATMOSPHERE + pressure
        flow = supply.rate(pressure)
        short = (now.mass + lapse * flow) * self._gas - whole * (volume + area @ relief)
        slope = (
            volume
            + whole * area @ per_pascal
            - (supply.rate(pressure + 1) - flow) * lapse * self._gas
        )
        move = (relief + short / slope * per_pascal).reshape(-1, 2)
        return np.where(shell.held, 0, move), short / slope
