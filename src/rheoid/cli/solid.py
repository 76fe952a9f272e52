"""The solid fit and solid curves commands."""

from pathlib import Path
from typing import Annotated

from typer import Typer

import rheoid
from rheoid.cli.declaring import files, option
from rheoid.cli.display import claim, deliver, working
from rheoid.cli.help import Command, Commands
from rheoid.cli.options import (
    Columns,
    Constants,
    Out,
    Overwrite,
    Seed,
    Select,
    Texts,
    with_constants,
)

solid = Typer(
    cls=Commands,
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Laws for solids at large strain.",
)


@solid.command(cls=Command)
def fit(
    paths: Annotated[list[Path], files("Uniaxial, constant-width and biaxial curves.")],
    out: Out,
    overwrite: Overwrite = False,
    laws: Annotated[
        str, option("A,B", "Which to fit.", "--laws", "--law")
    ] = "learned,buckley,hybrid",
    folds: Annotated[
        int | None, option("N", "Parts to hold out in turn (one a test for up to 12, else 4).")
    ] = None,
    hold_out: Annotated[
        Texts, option("NAME", "Validate on the curves with this in their names. Repeatable.")
    ] = None,
    density: Annotated[float | None, option("KG/M3", "The material's, kept for export.")] = None,
    seed: Seed = 0,
    column: Columns = None,
    constants: Constants = None,
    select: Select = None,
) -> None:
    """Learn a solid's law from stretch curves."""
    with working() as progress:
        claim(out, rheoid.SolidFit, overwrite)
        result = rheoid.fit_solid(
            paths,
            laws=laws,
            folds=folds,
            hold_out=hold_out or (),
            density=density,
            columns=with_constants(column, constants),
            select=select or (),
            seed=seed,
            progress=progress,
        )
    deliver(result, out, overwrite)


@solid.command(cls=Command)
def curves(
    paths: Annotated[list[Path], files("One blow's pressure, rod force and surface.")],
    out: Out,
    temperature: Annotated[float, option("C", "The temperature of the test, in Celsius.")],
    overwrite: Overwrite = False,
    thickness: Annotated[
        float | None, option("MM", "The preform's, unless a table gives it by point.")
    ] = None,
    column: Columns = None,
) -> None:
    """Turn a blowing rig's records into stretch curves."""
    with working() as progress:
        claim(out, rheoid.RigCurves, overwrite)
        progress("Reading")
        result = rheoid.rig_curves(
            paths, temperature=temperature, thickness_mm=thickness, columns=column or ()
        )
    deliver(result, out, overwrite)
