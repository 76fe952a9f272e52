"""The blow command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from rheoid.cli.options import Out, Overwrite


def blow(
    case: Annotated[Path, Argument(metavar="CASE.toml", help="The preform, rod, air and mould.")],
    out: Out,
    material: Annotated[
        str | None, Option(metavar="FILE", help="A material.json or pet, in place of the case's.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Simulate stretch blow moulding. A burst or a failed solve exits with status 1."""
    from rheoid.cli.display import Screen, show_progress

    with show_progress() as progress:
        from rheoid.report.blow.files import GRIDS, MAIN
        from rheoid.report.saving import save
        from rheoid.results.folder import check_free
        from rheoid.workflows.blow import run

        check_free(out, MAIN + GRIDS, overwrite)
        progress("Blowing")
        result = run.blow(case, material=material)
        paths = save(result, out, overwrite=overwrite)
    screen, completed = Screen(), result.outcome == "completed"
    for warning in result.warnings:
        screen.say(warning.message, "warning: ")
    screen.say(result.verdict, style=f"bold {'green' if completed else 'red'}")
    named = ", ".join(map(str, paths[: len(MAIN)]))
    screen.print(f"\nWrote {named} and its {len(paths) - len(MAIN)} frames")
    if not completed:
        raise Exit(1)
