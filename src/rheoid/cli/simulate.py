"""The simulate command."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from rheoid.cli.options import Columns, Constants, ModelFiles, Overwrite, Select, with_constants
from rheoid.errors import InputError

MAX_NUMBERS = 1_000_000


def simulate(
    material: Annotated[Path, Argument(help="A material.json, or the preset pet.")],
    test: Annotated[
        str,
        Option(help="flow-curve, startup, saos, laos, laoe, extension, creep, history or stretch."),
    ],
    rates: Annotated[
        str | None, Option("--rates", "--rate", metavar="LIST", help="Deformation rates, 1/s.")
    ] = None,
    frequencies: Annotated[
        str | None,
        Option("--frequencies", "--frequency", metavar="LIST", help="Angular frequencies, rad/s."),
    ] = None,
    times: Annotated[str | None, Option(metavar="LIST", help="Times from the start, s.")] = None,
    strain: Annotated[float | None, Option(help="Strain amplitude: 1 is 100%.")] = None,
    stress: Annotated[float | None, Option(help="Imposed stress or its amplitude, Pa.")] = None,
    points: Annotated[int | None, Option(help="Points in a cycle.")] = None,
    file: Annotated[Path | None, Option(help="A measured record to follow.")] = None,
    control: Annotated[
        str | None, Option(help="What a history imposes: strain (the default) or stress.")
    ] = None,
    path: Annotated[
        Path | None, Option(help="For stretch: times, temperatures, and stretches or stresses.")
    ] = None,
    banding: Annotated[
        bool, Option("--banding", help="Resolve the gap, so that the flow is free to band.")
    ] = False,
    cells: Annotated[int | None, Option(help="Cells across the gap (32).")] = None,
    diffusion: Annotated[
        float | None, Option(help="The stress diffusion length over the gap (0.03).")
    ] = None,
    curvature: Annotated[float | None, Option(help="The gap over the inner radius (1e-4).")] = None,
    density: Annotated[float | None, Option(help="For the fluid's inertia, kg/m3.")] = None,
    gap_width: Annotated[float | None, Option(help="The gap's width, m (0.001).")] = None,
    profile: Annotated[
        Path | None, Option(metavar="FILE", help="Write the velocity across the gap here, as CSV.")
    ] = None,
    overwrite: Overwrite = False,
    column: Columns = None,
    constants: Constants = None,
    select: Select = None,
    model_file: ModelFiles = None,
) -> None:
    """Print a material's response to a test, as CSV.

    A LIST is numbers with commas, as 0.1,1,10, or FIRST:LAST:COUNT for even steps in the logarithm.
    """
    sizes = {"cells": cells, "diffusion": diffusion, "curvature": curvature, "density": density}
    given: dict[str, Any] = {
        k: v for k, v in (sizes | {"width": gap_width}).items() if v is not None
    }
    if (given or profile) and not banding:
        raise InputError("The gap's options and --profile need --banding. Add it.")
    if profile and (profile.is_dir() or (profile.exists() and not overwrite)):
        raise InputError(f"{profile}: already exists. Name another file, or add --overwrite.")
    if test.lower() == "stretch" or path:
        others = (
            rates,
            frequencies,
            times,
            strain,
            stress,
            points,
            file,
            control,
            select,
            banding or None,
        )
        if not (test.lower() == "stretch" and path) or any(each is not None for each in others):
            raise InputError("--test stretch takes --path FILE, and no other test does.")
        return _stretch(material, path, with_constants(column, constants))
    from rheoid.models import load_models
    from rheoid.results import Material
    from rheoid.results.folder import write_files
    from rheoid.simulate import Gap
    from rheoid.workflows.simulation import simulate_test
    from rheoid.workflows.tables import csv_text

    stored = Material.load(material)
    own = [model for path in model_file or () for model in load_models(path)]
    try:
        fluid = stored.fluid(*own)
    except InputError as refusal:
        raise InputError(f"{material}: {refusal}") from None
    if stored.gap and not banding:
        message = "this material was fitted with its bands resolved, and is simulated here as"
        print(f"rheoid: {message} uniform. Add --banding to resolve them.", file=sys.stderr)
    if stored.gap:
        given = {"diffusion": stored.gap.diffusion, "curvature": stored.gap.curvature} | given
    if given.get("diffusion") and "cells" not in given:  # a band's edge must span a cell
        given["cells"] = int(min(max(Gap.cells, 0.96 / abs(given["diffusion"])), 1000))
    if given.get("curvature") == 0:
        message = "with no curvature only rounding seeds a band, so a flow may stay unstable."
        print(f"rheoid: {message}", file=sys.stderr)
    columns, failure, velocities = simulate_test(
        fluid,
        test.lower(),
        Gap(**given) if banding else None,
        rates=_numbers("--rates", rates),
        frequencies=_numbers("--frequencies", frequencies),
        times=_numbers("--times", times),
        strain=strain,
        stress=stress,
        points=points,
        file=file,
        control=control,
        column=column,
        select=select,
    )
    if profile:
        write_files(profile.parent, {profile.name: csv_text(velocities)}, overwrite)
    sys.stdout.write(csv_text(columns))
    if stored.adequate is False:
        print(f"rheoid: this material is not to be trusted. {stored.verdict}", file=sys.stderr)
    if failure:
        print(f"rheoid: {failure} Its cells are empty.", file=sys.stderr)
        raise Exit(1)
    return None


def _stretch(material: Path, path: Path, columns: list[str]) -> None:
    from rheoid.workflows.solid.materials import solid_material
    from rheoid.workflows.solid.paths import simulate_paths
    from rheoid.workflows.tables import csv_text

    stored = solid_material(material)
    table, cautions, failed = simulate_paths(stored, path, columns)
    sys.stdout.write(csv_text(table))
    for message in cautions[:20]:
        print(f"rheoid: {message}", file=sys.stderr)
    if failed:
        raise Exit(1)


def _numbers(option: str, text: str | None) -> list[float] | None:
    import numpy as np

    try:
        if text is None or ":" not in text:
            return None if text is None else [float(each) for each in text.split(",")]
        first, last, count = text.split(":")
        if 0 < int(count) <= MAX_NUMBERS and float(first) > 0 and float(last) > 0:
            return np.geomspace(float(first), float(last), int(count)).tolist()
    except ValueError:
        pass
    raise InputError(
        f"{option} {text}: not a list of numbers. Write it as 0.1,1,10 or, for up to "
        f"{MAX_NUMBERS} positive numbers, as 0.1:10:21."
    )
