"""The reproduce command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rheoid.cli.options import Out, Overwrite

if TYPE_CHECKING:
    from rheoid.results.reproduction import Reproduction


def reproduce(
    paper: Annotated[str, Argument(help="Which paper: laos, maps or pet.")],
    out: Out,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="The folder of the paper's measurements (maps).")
    ] = None,
    seeds: Annotated[
        int | None, Option(metavar="N", help="How many runs each table averages: 5, or 1 for pet.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The first seed.")] = 0,
    quick: Annotated[
        bool, Option("--quick", help="Take seconds, with too few samples to compare.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Recompute a paper's tables and figures beside its printed values."""
    from rheoid.cli.display import show_progress
    from rheoid.report.reproduction import FILES
    from rheoid.report.saving import save
    from rheoid.results.folder import check_free
    from rheoid.workflows import reproduction

    check_free(out, FILES, overwrite)
    with show_progress() as progress:
        result = reproduction.reproduce(
            paper, data=data, seeds=seeds, seed=seed, quick=quick, progress=progress
        )
    _show(result, save(result, out, overwrite=overwrite))


def _show(result: "Reproduction", paths: Sequence[Path]) -> None:
    from rich.table import Table

    from rheoid.cli.display import Screen
    from rheoid.report.reproduction import ours, printed

    screen = Screen()
    screen.say(result.title, style="bold")
    for section in result.sections:
        screen.print(f"\n{section.title}", style="bold")
        screen.say(section.text)
        for table in section.tables:
            grid = Table(*table.columns, box=None, pad_edge=False)
            for row in table.rows:
                grid.add_row(
                    *(c if isinstance(c, str) else f"{ours(c)}\n{printed(c)}".strip() for c in row)
                )
            screen.print()
            screen.say(table.caption)
            screen.print(grid, soft_wrap=False)
    screen.print()
    screen.say(result.summary, style="bold")
    screen.print(f"\nWrote {', '.join(map(str, paths))}")
