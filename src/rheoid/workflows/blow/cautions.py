"""What a blow came to, and why it might not be trusted."""

from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

from rheoid.measurements import Array, Note
from rheoid.results.solid import Coverage, SolidMaterial
from rheoid.simulate.blow.contact import from_mould
from rheoid.simulate.blow.inflating import BURST, History
from rheoid.simulate.blow.process import Mould, Process
from rheoid.workflows.blow.preform import MM

FILLED = 1e-3  # m: the widest gap in a mould that counts as filled
PINCHED = 1e-4  # m: more than the tools sink into the wall
FAR = 10.0  # K
STRETCHED = 1.2  # the rate and the mode of an element that stretches less do not matter


def verdict(history: History) -> str:
    time, thinnest = f"{history.time[-1]:.3g} s", history.thickness[-1].argmin()
    if history.outcome == "burst":
        worst = history.stretches[-1].prod(1).argmax()
        return (
            f"The wall burst at {time}: it thinned {BURST:g}-fold at "
            f"z = {history.outer[0, worst, 1] / MM:.3g} mm of the preform. The history up to then "
            "is kept. Try a lower pressure or temperature, or less travel."
        )
    if history.outcome == "failed":
        return (
            f"The solve failed at {time}. The history up to then is kept. "
            "Check the temperature and that the rod has room, and round the mould's sharp corners."
        )
    return (
        f"At {time} the cavity holds {history.volume[-1] * 1e6:.4g} mL. The wall is thinnest, "
        f"{history.thickness[-1, thinnest] / MM:.3g} mm, at "
        f"z = {history.outer[-1, thinnest, 1] / MM:.3g} mm."
    )


def gaps(history: History, process: Process) -> Array | None:
    """Each node's distance from the mould at the end."""
    return from_mould(process.mould)(history.outer[-1], 0)[0] if process.mould else None


def cautions(history: History, process: Process, material: SolidMaterial) -> Iterator[Note]:
    if material.adequate is False:
        yield Note("inadequate_material", f"The material is not adequate. {material.verdict or ''}")
    if material.coverage:
        (low, high), own = material.coverage.temperature, process.wall.temperatures
        if (off := np.median(np.maximum(low - own, own - high))) > FAR:
            yield Note(
                "wrong_temperature",
                f"Most of the wall is {off:.0f} K or more outside the temperatures that the "
                "material is known at, so this result is not valid. Check the temperature's unit.",
            )
    if rod := process.rod:
        share = (rod.start - rod.tip(process.duration)) / rod.travel.max()
        if not history.rod_force.any() or share < 0.5:
            yield Note(
                "rod_idle",
                f"The rod does little: it covers {share:.0%} of its travel, with a force of up to "
                f"{history.rod_force.max():.0f} N. Check its gap, and that its times are in s.",
            )
    if process.mould and (cut := _cut(history, process.mould)) > FILLED / 2:
        yield Note(
            "mesh_too_coarse",
            f"A corner of the mould cuts {cut / MM:.2g} mm into the wall between two nodes, so the "
            "thickness there is wrong. Use more elements.",
        )
    if material.coverage and (beyond := _beyond(history, process, material.coverage)):
        yield Note("beyond_data", beyond)
    if process.rod and process.mould:
        room = np.array([*map(process.rod.tip, history.time)]) - process.mould.contour[0, 1]
        if (short := (history.thickness[:, 0] - room).max()) > PINCHED:
            yield Note(
                "base_pinched",
                f"The rod pinches the base against the mould by {short / MM:.2g} mm. Crushing is "
                "not simulated, so the force and the thickness there are wrong. Use less travel.",
            )
    apart = gaps(history, process)
    if apart is not None and apart.max() > FILLED:
        yield Note(
            "mould_not_filled",
            f"The mould is not filled: the wall is {apart.max() / MM:.3g} mm from it at "
            f"z = {history.outer[-1, apart.argmax(), 1] / MM:.3g} mm. "
            "Raise the pressure, the temperature there or the duration.",
        )


def _cut(history: History, mould: Mould) -> float:
    """How deep the mould's corners reach inside the wall's outer surface, below the neck."""
    corners = mould.contour[mould.contour[:, 1] < history.outer[-1, -2, 1]]
    return float(from_mould(Mould(history.outer[-1]))(corners, 0)[0].max(initial=0))


def _beyond(history: History, process: Process, coverage: Coverage) -> str:
    def caution(elements: np.ndarray) -> str:
        first, second = history.stretches[:, elements].T
        path = SimpleNamespace(
            time=np.broadcast_to(history.time, first.shape),
            temperature=process.wall.temperatures[elements],
            stretch_1=first,
            stretch_2=second,
        )
        return coverage.caution(path)

    stretched = np.flatnonzero(history.stretches.max((0, 2)) > STRETCHED)
    outside = np.array([each for each in stretched if caution(np.array([each]))])
    if not len(outside):
        return ""
    count = len(process.wall.temperatures)
    return f"{caution(outside)} {len(outside)} of the {count} elements go beyond it in some way."
