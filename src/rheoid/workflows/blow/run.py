"""Blow a case, or many variations of it."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rheoid.errors import InputError
from rheoid.results import Input
from rheoid.results.blow import MOST_FRAMES, Blow, Frames, material_applies
from rheoid.results.case import Case
from rheoid.results.materials import Source, solid_material
from rheoid.results.packed import Packed
from rheoid.results.solid import SolidMaterial
from rheoid.simulate.blow.inflating import History, inflate
from rheoid.simulate.blow.process import Process, Wall
from rheoid.workflows.arguments import checked
from rheoid.workflows.blow.cases import CaseSource, files_of, load_case, plain, varied
from rheoid.workflows.blow.cautions import cautions, gaps, verdict
from rheoid.workflows.blow.process import process_of
from rheoid.workflows.blow.tables import COLUMNS, numbers
from rheoid.workflows.inputs import as_messages
from rheoid.workflows.jobs import in_turn
from rheoid.workflows.options import Progress, silent

Settings = Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]]


class _Job(NamedTuple):
    case: Case
    material: SolidMaterial
    process: Process
    inputs: list[Input]
    settings: dict[str, Any]


@checked
def blow(case: CaseSource, *, material: Source | None = None) -> Blow:
    """Simulate the stretch blow moulding in a `case`: a TOML file, or a mapping of the same keys.

    `material` takes the place of the case's own: a solid, its material.json, or "pet".
    A burst or a failed solve is not raised: the result's `outcome` tells of it.
    """
    return _blown(_prepared(case, material, {}))


@checked
def blow_sweep(
    case: CaseSource,
    settings: Settings,
    *,
    material: Source | None = None,
    progress: Progress = silent,
) -> list[Blow]:
    """Run `blow` on variations of a case, in parallel. All are checked before any is run.

    `settings` maps dotted keys to lists, as in {"preform.temperature_C": [95, 105]}, for every
    combination with the last key varying fastest; or it lists mappings, one for each run.
    `material` is as for `blow`. `progress`, such as `print`, is called as each run ends.
    """
    jobs = [(_prepared(case, material, each),) for each in _runs(settings)]
    blows = []
    for each in in_turn(_blown, jobs, share=2):
        blows.append(each)
        progress(f"Finished {len(blows)} of {len(jobs)}")
    return blows


def _runs(settings: Settings) -> list[dict[str, Any]]:
    if isinstance(settings, Mapping):
        settings = [dict(zip(settings, row, strict=True)) for row in product(*settings.values())]
    if not (runs := list(settings)):
        raise InputError("Give dotted keys with a list of values each, or a list of mappings.")
    return [plain(each) for each in runs]


def _prepared(source: CaseSource, material: Source | None, settings: dict[str, Any]) -> _Job:
    case, own = load_case(source), [Path(source)] if isinstance(source, str | Path) else []
    if material is not None and "material" in settings:
        raise InputError("material: it is both given and swept. Leave one out.")
    try:
        case = varied(case, settings)
        if isinstance(material, str | Path):
            case, material = varied(case, {"material": material}), None
        solid = solid_material(material or case.material)
        process = process_of(case, solid.density or Wall.density)
    except InputError as refusal:
        place = [*map(str, own), *(f"{key} = {value}" for key, value in settings.items())]
        raise InputError(f"{', '.join(place)}: {refusal}" if place else refusal) from None
    files = files_of(case)
    if material:
        files.pop("material", None)
    elif "material" in files:
        files["material"] = SolidMaterial.file_at(files["material"])
    # The stored case stands alone, and tells nothing of the user's folders.
    tables = {key: numbers(str(files[key]), key) for key in COLUMNS if key in files}
    name = f"a {solid.law} law" if material else Path(case.material).name
    inputs = [Input.of(path) for path in (*own, *files.values())]
    return _Job(varied(case, tables | {"material": name}), solid, process, inputs, settings)


def _blown(job: _Job) -> Blow:
    process, rod = job.process, job.process.rod
    history = inflate(job.material.solid(), process)
    apart, doubts = gaps(history, process), as_messages(cautions(history, process, job.material))
    void = not material_applies(doubts)
    return Blow(
        outcome=history.outcome,
        verdict="Do not rely on this: the material does not apply. " * void + verdict(history),
        warnings=doubts,
        peak_pressure=history.pressure.max(),
        final_volume=history.volume[-1],
        least_thickness=history.thickness[-1].min(),
        mould_gap=None if apart is None else max(apart.max(), 0),
        time=history.time.tolist(),
        pressure=history.pressure.tolist(),
        volume=history.volume.tolist(),
        air_mass=history.air_mass.tolist(),
        rod_force=history.rod_force.tolist(),
        rod_tip=[rod.tip(time) for time in history.time] if rod else None,
        frames=_frames(history, process),
        mould=process.mould.contour.tolist() if process.mould else None,
        case=job.case,
        inputs=job.inputs,
        options=job.settings,
        version=version("rheoid"),
    )


def _frames(history: History, process: Process) -> Frames:
    # Mostly by the wall's motion, so that a sudden aneurysm is seen, and partly by the clock.
    moved = np.r_[0, np.cumsum(abs(np.diff(history.outer, axis=0)).max((1, 2)))]
    progress = 2 * moved / (moved[-1] or 1) + history.time / (history.time[-1] or 1)
    steps = np.unique(np.searchsorted(progress, np.linspace(0, progress[-1], MOST_FRAMES)))
    fields = {
        "inner": history.inner[steps],
        "outer": history.outer[steps],
        "thickness": history.thickness[steps],
        "strains": np.log(history.stretches[steps]),
        "stresses": history.stresses[steps],
        "temperature": process.wall.temperatures,
    }
    packed = {name: Packed.of(values.astype(np.float32)) for name, values in fields.items()}
    return Frames(steps=steps.tolist(), **packed)
