"""A fluid made ready for a solver, and what is said of it in the exported files."""

import warnings
from importlib.metadata import version

import numpy as np

from rheoid.errors import InputError, SimulationWarning
from rheoid.export.arguments import checked_density
from rheoid.export.caveats import fluid_caveats
from rheoid.export.cfd.limits import expressed
from rheoid.export.cfd.solvers import Solver
from rheoid.models import BUILT_IN
from rheoid.results.material import Material
from rheoid.results.materials import Source, fluid_material, place
from rheoid.simulate import flow_curve

FOR_A_SOLID = (
    "The solver has only fluids, of which the nearest is oldroyd-b. Export a solid with "
    "--to vumat, or give a material that identify wrote."
)


def prepared(
    source: Source, solver: Solver, density: float | None
) -> tuple[Material, float, list[str]]:
    """The material as the solver will have it, its density, and the notes that head each file."""
    stored = fluid_material(source, FOR_A_SOLID)
    stored = stored.model_copy(update={"model": stored.model.strip().lower()})
    try:
        if stored.model in BUILT_IN:
            stored.fluid()  # refuses missing parameters, and those out of range
        material, changes = expressed(stored, solver)
    except InputError as refusal:
        raise InputError(f"{place(source)}{refusal}") from None
    density = checked_density(density, "liquid", 1020)
    if _falls(stored):
        changes.append(
            "WARNING: the steady stress falls with rate somewhere, so shear can band and the "
            "solver may be unstable there."
        )
    for message in *stored.cautions(), *changes:
        warnings.warn(message.removeprefix("WARNING: "), stacklevel=3)
    notes = [
        f"{BUILT_IN[material.model].title} for {solver.title}, from rheoid {version('rheoid')}.",
        *fluid_caveats(material),
        *changes,
        f"Units are SI, with a density of {density:g} kg/m3.",
    ]
    if not solver.was_run:
        notes.append("This format follows the solver's source, and has not been run in it.")
    return material, density, notes


def _falls(material: Material) -> bool:
    fluid = material.fluid()
    times = fluid.relaxation_times
    with warnings.catch_warnings(action="ignore", category=SimulationWarning):
        stress = flow_curve(fluid, np.geomspace(0.3 / times.max(), 100 / times.min(), 40)).stress
    return bool(np.any(stress[1:] < 0.999 * stress[:-1]))
