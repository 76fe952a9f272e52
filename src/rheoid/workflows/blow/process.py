"""A case as the solver's process, refused where its parts do not fit together."""

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import Array
from rheoid.results import case as given
from rheoid.simulate.blow.contact import from_mould, from_rod
from rheoid.simulate.blow.process import Mould, Process, Rod, Supply, Wall
from rheoid.workflows.blow.preform import MM, kelvin, wall_of
from rheoid.workflows.blow.tables import numbers

OVERLAP = 2e-5  # m: what rounded coordinates may leave between a tool and the wall
MOST_MOULD_POINTS = 2000


def process_of(case: given.Case, density: float = Wall.density) -> Process:
    wall = wall_of(case.preform, case.elements, density)
    rod = _rod(case.rod, wall) if case.rod else None
    mould = _mould(case.mould, wall) if case.mould else None
    if rod and mould:
        room = rod.start - mould.contour[0, 1]
        if (travel := rod.start - rod.tip(case.duration_s)) >= room:
            key = "travel_mm" if case.rod and case.rod.travel_mm else "travel_table"
            raise InputError(
                f"rod.{key}: {travel / MM:.4g} mm goes through the mould's base, "
                f"{room / MM:.4g} mm away. Stop short of it by the wall's thickness."
            )
    return Process(
        wall=wall,
        supplies=_supplies(case),
        duration=case.duration_s,
        dead_volume=case.air.dead_volume_mL * 1e-6,
        air_temperature=float(kelvin(case.air.temperature_C, "air.temperature_C")[0]),
        rod=rod,
        mould=mould,
        step=case.step,
    )


def _supplies(case: given.Case) -> tuple[Supply, ...]:
    supplies: list[Supply] = []
    for name, stage in ("pre_blow", case.air.pre_blow), ("final_blow", case.air.final_blow):
        if stage is None:
            continue
        if stage.start_s >= case.duration_s:
            raise InputError(f"air.{name}.start_s: the run is over by then. Raise duration_s.")
        if supplies and stage.start_s <= supplies[-1].start:
            raise InputError(f"air.{name}.start_s: it must be later than the pre-blow's.")
        if supplies and stage.pressure_MPa * 1e6 < supplies[-1].pressure:
            raise InputError(f"air.{name}.pressure_MPa: it is under the pre-blow's. Raise it.")
        supplies.append(Supply(stage.start_s, stage.pressure_MPa * 1e6, stage.flow_g_per_s / 1e3))
    return tuple(supplies)


def _rod(rod: given.Rod, wall: Wall) -> Rod:
    if rod.travel_mm and rod.speed_m_per_s:
        times, travel = np.outer([rod.travel_mm * MM / rod.speed_m_per_s, rod.travel_mm], [0, 1])
    else:
        key = "rod.travel_table"
        times, travel = numbers(rod.travel_table or [], key).T
        if (np.diff(times) <= 0).any():
            raise InputError(f"{key}: time must rise from row to row. Put it first, in seconds.")
        if not 1 <= travel.max() <= 2000:
            raise InputError(
                f"{key}: the travel reaches {travel.max():g}. Give 1 to 2000 mm, downward."
            )
    start = wall.inner[0, 1] + rod.gap_mm * MM
    made = Rod(rod.radius_mm * MM, start, times + rod.delay_s, travel * MM, rod.friction)
    if made.tip(0) < wall.inner[0, 1] - OVERLAP:
        raise InputError(
            f"rod.travel_table: the travel at time zero is {(start - made.tip(0)) / MM:.3g} mm. "
            "That is inside the wall: start it from zero."
        )
    distances = from_rod(made)(wall.inner, 0)[0]
    if distances.min() < -OVERLAP:
        raise InputError(
            f"rod.radius_mm: the rod starts {-distances.min() / MM:.2g} mm inside the wall, at "
            f"z = {wall.inner[distances.argmin(), 1] / MM:.4g} mm. "
            "Make it thinner, or raise rod.gap_mm."
        )
    return made


def _mould(mould: given.Mould, wall: Wall) -> Mould:
    key = "mould.contour"
    contour = numbers(mould.contour, key) * MM
    contour = contour[::-1].copy() if contour[0, 0] > contour[-1, 0] else contour
    if not 2 <= len(contour) <= MOST_MOULD_POINTS:
        raise InputError(f"{key}: give 2 to {MOST_MOULD_POINTS} different points.")
    if abs(contour[0, 0]) > OVERLAP or contour[1:, 0].min() <= 0:
        raise InputError(f"{key}: give the radius as zero at the base, and positive elsewhere.")
    if _crosses_itself(contour):
        raise InputError(f"{key}: it crosses itself. List the points in order, from the base up.")
    if contour[:, 1].max() < wall.outer[-1, 1] - 0.1 * np.ptp(wall.outer[:, 1]):
        raise InputError(f"{key}: it stops short of the neck. Carry it up to the preform's top.")
    made = Mould(contour, mould.friction)
    distances = from_mould(made)(wall.outer, 0)[0]
    if distances.min() < -OVERLAP:
        raise InputError(
            f"{key}: the mould starts {-distances.min() / MM:.3g} mm inside the wall, at "
            f"z = {wall.outer[distances.argmin(), 1] / MM:.4g} mm. "
            "Let it enclose the preform, in mm and with the same origin."
        )
    return made


def _crosses_itself(contour: Array) -> bool:
    points = contour @ [1, 1j]
    sides = np.diff(points)[:, None]
    # Each point's distance to the left of each side, to the nanometre.
    left = ((points - points[:-1, None]) * abs(sides) / sides).imag.round(9)
    straddles = left[:, :-1] * left[:, 1:] < 0
    return bool((straddles & straddles.T).any())
