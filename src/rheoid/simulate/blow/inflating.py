"""Run a blow from rest to its end, or to a burst."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rheoid.measurements import Array
from rheoid.models.solids.law import Solid
from rheoid.simulate.blow.process import Process, Supply
from rheoid.simulate.blow.stepping import Moment, Stepper

BURST = 60.0  # the wall has thinned so many times
SHORTEST = 1e-8  # s
PRESSURE_STEP = 1.5  # times the step in strain, as a share of the highest pressure so far
MOST_STEPS = 90  # over the step in strain
MOST_MISSES = 400  # steps that Newton's method fails on
CLOSED = Supply(0.0, 0.0, 0.0)

Outcome = Literal["completed", "burst", "failed"]


@dataclass(frozen=True, eq=False)
class History:
    """Every step, along the first axis. Pressure is gauge, and `volume` is the cavity's.

    `inner`, `middle` and `outer`[step, node] are (r, z), and `thickness` is at the nodes.
    `stretches` and `stresses`[step, element] are meridional and hoop: the middle surface's
    stretches, and the true stresses less the normal one, averaged through the wall. `touching` is
    where the mould is met.
    """

    outcome: Outcome
    time: Array
    pressure: Array
    volume: Array
    air_mass: Array
    rod_force: Array
    inner: Array
    middle: Array
    outer: Array
    thickness: Array
    stretches: Array
    stresses: Array
    touching: np.ndarray


def inflate(solid: Solid, process: Process) -> History:
    stepper, step = Stepper(solid, process), process.step
    shell, now = stepper.shell, stepper.rest()
    marks = sorted({process.duration, *(each.start for each in process.supplies)})
    rows: list[tuple] = []
    outcome: Outcome = "completed"
    lapse, highest, misses = min(1e-4, process.duration * 1e-3), 1e5, 0
    while True:
        offsets, areas, stretches = shell.section(now.nodes)
        inner, outer = now.nodes + offsets[..., None] * shell.normals(now.nodes)
        stresses = now.stresses.reshape(len(stretches), -1, 2).mean(1)
        touching = now.loads[-1] > 0 if process.mould else np.zeros(len(areas), bool)
        totals = now.time, now.pressure, stepper.cavity(now.nodes), now.mass, now.rod_force
        rows.append(
            (
                *totals,
                inner,
                now.nodes,
                outer,
                np.ptp(offsets, axis=0),
                stretches,
                stresses,
                touching,
            )
        )
        if stretches.prod(1).max() > BURST:
            outcome = "burst"
        elif len(rows) > MOST_STEPS / step or misses > MOST_MISSES:
            outcome = "failed"
        if outcome != "completed" or now.time >= process.duration:
            break
        stepper.begin(now, offsets, areas)
        supply = next((s for s in reversed(process.supplies) if s.start <= now.time), CLOSED)
        until, after = next(mark for mark in marks if mark > now.time), None
        while after is None and lapse > SHORTEST:
            time = until if now.time + 1.3 * lapse > until else now.time + lapse
            after = stepper.step(now, time, supply)
            misses += after is None
            change = _change(now, after, highest) / step if after else 4.0
            lapse = min((time - now.time) / max(change, 0.6), process.duration * step)
            after = after if change < 1.8 else None
        if after is None:
            outcome = "failed"
            break
        now, highest = after, max(highest, after.pressure)
    return History(outcome, *map(np.array, zip(*rows, strict=True)))


def _change(before: Moment, after: Moment, highest: float) -> float:
    strain = abs(after.strains - before.strains).max()
    return max(strain, abs(after.pressure - before.pressure) / highest / PRESSURE_STEP)
