"""The solid fit and solid curves commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from rheoid.cli.options import Columns, Constants, Out, Overwrite, Select, with_constants

if TYPE_CHECKING:
    from rheoid.results.solid_fit import SolidFit

solid = Typer(no_args_is_help=True, rich_markup_mode=None, help="Laws for solids at large strain.")


@solid.command()
def fit(
    files: Annotated[list[Path], Argument(help="Uniaxial, constant-width and biaxial curves.")],
    out: Out,
    laws: Annotated[str, Option(metavar="A,B", help="Which to fit.")] = "learned,buckley,hybrid",
    folds: Annotated[
        int | None, Option(help="Parts to hold out in turn: one a test for up to 12, else 4.")
    ] = None,
    hold_out: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Validate on the curves with this in their names. Repeatable."),
    ] = None,
    density: Annotated[float | None, Option(metavar="KG/M3", help="Kept for export.")] = None,
    column: Columns = None,
    constants: Constants = None,
    select: Select = None,
    seed: Annotated[int, Option(help="The seed for the starts and the trials.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Learn a solid's law from stretch curves."""
    from rheoid.cli.display import show_progress

    with show_progress() as progress:
        from rheoid.models.solids.catalogue import LAWS
        from rheoid.report.saving import save
        from rheoid.report.solid import names
        from rheoid.results.folder import check_free
        from rheoid.workflows.solid.run import fit_solid

        check_free(out, names(list(LAWS)), overwrite)
        result = fit_solid(
            files,
            laws=laws,
            folds=folds,
            hold_out=hold_out or (),
            density=density,
            columns=with_constants(column, constants),
            select=select or (),
            seed=seed,
            progress=progress,
        )
        paths = save(result, out, overwrite=overwrite)
    _show(result, paths)


@solid.command()
def curves(
    files: Annotated[list[Path], Argument(help="One blow's pressure, rod force and surface.")],
    out: Out,
    temperature: Annotated[float, Option(metavar="C", help="The preform's temperature.")],
    thickness: Annotated[
        float | None, Option(metavar="MM", help="The preform's, unless a table gives it by point.")
    ] = None,
    column: Columns = None,
    overwrite: Overwrite = False,
) -> None:
    """Turn a blowing rig's records into stretch curves for solid fit."""
    from collections import Counter

    from rheoid.cli.display import Screen
    from rheoid.workflows.solid.rig_curves import rig_curves

    result = rig_curves(files, celsius=temperature, thickness_mm=thickness, columns=column or ())
    (path,), screen = result.save(out, overwrite=overwrite), Screen()
    for reason, count in Counter(result.left_out.values()).items():
        screen.say(f"Points left out as {reason}: {count}.", "note: ", "dim")
    for warning in result.warnings:
        screen.say(warning.message, "warning: ")
    screen.print(f"Wrote {len(result.curves)} curves to {path}")


def _show(result: "SolidFit", paths: Sequence[Path]) -> None:
    from rich.table import Table

    from rheoid.cli.display import NOTES, Screen

    screen = Screen()
    for note in result.notes[:NOTES]:
        screen.say(note.message, "note: ", "dim")
    if more := len(result.notes[NOTES:]):
        screen.say(f"{more} more are in the report.", "note: ", "dim")
    heads = (
        "law",
        "error, held out",
        "fitted",
        "held-out MSE (MPa^2)",
        "NaN",
        "dissipation < 0",
        "stalled",
    )
    table = Table(*heads, box=None, pad_edge=False)
    for each in result.ranking:
        trials = each.stability
        counts = trials.not_finite, trials.negative_dissipation, trials.stalled
        errors = (
            f"{each.held_out.mre:.1%}",
            f"{each.fitted.mre:.1%}",
            f"{each.held_out.mse / 1e12:.3g}",
        )
        table.add_row(each.law, *errors, *(f"{count}/{trials.paths}" for count in counts))
    screen.print()
    screen.print(table, soft_wrap=False)
    screen.print()
    for warning in result.warnings:
        screen.say(warning.message, "warning: ")
    screen.say(result.verdict, style=f"bold {'green' if result.adequate else 'red'}")
    screen.print(f"\nWrote {', '.join(map(str, paths))}")
