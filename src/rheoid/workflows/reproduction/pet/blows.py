"""The paper's ten blows, simulated, and the curves along their walls."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rheoid.infer.series import resampled
from rheoid.infer.solid.curves import Curves
from rheoid.measurements import ZERO_CELSIUS, Array, Source, Stretch
from rheoid.models.solids.buckley import PET
from rheoid.models.solids.law import Solid
from rheoid.results.case import Case
from rheoid.simulate.blow.inflating import History, inflate
from rheoid.simulate.blow.process import Process
from rheoid.workflows.blow.process import process_of

FLOWS = {2: 8.88, 6: 33.96}  # g/s
DURATIONS = {2: 0.79, 6: 0.25}  # s
PREFORM = {"length_mm": 80, "radius_mm": 11, "thickness_mm": 3.6, "tip_thickness_mm": 2.8}
PREFORM |= {"neck_radius_mm": 13.5, "neck_thickness_mm": 2.4, "taper_mm": 16}
SEEN = 0.2, 0.9  # the shares of the wall's length, from the tip, between which the cameras see it
ROWS = 200


class Blow(NamedTuple):
    flow: int
    celsius: int

    @property
    def name(self) -> str:
        return f"P8N{self.flow}T{self.celsius}"

    def process(self, quick: bool) -> Process:
        air = {"start_s": 0, "pressure_MPa": 0.8, "flow_g_per_s": FLOWS[self.flow]}
        case = {
            "material": "pet",
            "duration_s": DURATIONS[self.flow] * (0.4 if quick else 1),
            "elements": 24 if quick else 80,
            "preform": PREFORM | {"temperature_C": self.celsius},
            "rod": {"radius_mm": 5, "speed_m_per_s": 0.5, "travel_mm": 130},
            "air": {"dead_volume_mL": 85, "pre_blow": air},
        }
        return process_of(Case.model_validate(case))


BLOWS = [Blow(flow, celsius) for celsius in range(95, 120, 5) for flow in FLOWS]
HELD_OUT = Blow(2, 110), Blow(2, 115)


def blown(solid: Solid, blow: Blow, quick: bool) -> History:
    return inflate(solid, blow.process(quick))


def seen(nodes: Array) -> Array:
    """Those of nodes[..., node, 2] that the cameras see."""
    low, high = np.rint(np.multiply(SEEN, nodes.shape[-2] - 1)).astype(int)
    return nodes[..., low : high + 1, :]


def curves_of(blow: Blow, history: History, count: int) -> list[Stretch]:
    """From the lower point up: the middle surface's path, and the preset's stress along it."""
    time, elements = np.linspace(0, history.time[-1], ROWS), history.stretches.shape[1]
    along = resampled(history.stretches, history.time, time).swapaxes(0, 1)
    points = resampled(along, (np.arange(elements) + 0.5) / elements, np.linspace(*SEEN, count))
    paths = [
        Stretch(
            source=Source(f"{blow.name} (simulated)", f"point {number}"),
            temperature=blow.celsius + ZERO_CELSIUS,
            time=time,
            stretch_1=point[:, 0],
            stretch_2=point[:, 1],
            stress_1=np.ones(ROWS),  # until it is known
        )
        for number, point in enumerate(points, 1)
    ]
    stresses = Curves(paths).stresses(PET.law, PET.packed)
    return [
        replace(path, stress_1=stress[:, 0], stress_2=stress[:, 1])
        for path, stress in zip(paths, stresses, strict=True)
    ]
