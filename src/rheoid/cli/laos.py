"""The laos command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rheoid.cli.options import Columns, Out, Overwrite, Select

if TYPE_CHECKING:
    from rheoid.results.laos import Analysis, Laos

MOST_ROWS = 12  # of one sweep
COLUMNS = {
    "strain": ("strain [%]", "G'1 [Pa]", "G''1 [Pa]", "I3/I1", "S", "T"),
    "stress": ("stress [Pa]", "J'1 [1/Pa]", "J''1 [1/Pa]", "I3/I1", "R", "fluidity ratio"),
}


def laos(
    files: Annotated[list[Path], Argument(help="Waveforms: time, strain and stress.")],
    out: Out,
    column: Columns = None,
    select: Select = None,
    control: Annotated[
        str | None,
        Option(metavar="strain|stress", help="What was imposed. By default the records tell."),
    ] = None,
    harmonics: Annotated[
        int | None,
        Option(metavar="N", help="The highest odd harmonic. By default the noise decides."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Analyse large-amplitude oscillatory shear, with no model."""
    from rheoid.report.saving import LAOS_FILES, save
    from rheoid.results.folder import check_free
    from rheoid.workflows import laos as workflow

    check_free(out, LAOS_FILES, overwrite)
    result = workflow.laos(
        files, columns=column or (), select=select or (), control=control, harmonics=harmonics
    )
    _show(result, save(result, out, overwrite=overwrite))


def _show(result: "Laos", paths: Sequence[Path]) -> None:
    from rich.table import Table

    from rheoid.cli.display import Screen

    screen = Screen()
    for note in result.notes:
        screen.say(note.message, "note: ", "dim")
    for control, headers in COLUMNS.items():
        sweeps = [sweep for sweep in result.sweeps if sweep.control == control]
        table = Table("rad/s", *headers, "flags", box=None, pad_edge=False)
        for sweep in sweeps:
            step = 1 + (len(sweep.waveforms) - 1) // MOST_ROWS
            for index in sweep.waveforms[::-step][::-1]:
                table.add_row(*_row(result.waveforms[index]))
        if sweeps:
            screen.print()
            screen.print(table, soft_wrap=False)
        if hidden := sum(len(sweep.waveforms) for sweep in sweeps) - table.row_count:
            screen.say(f"and {hidden} more in measures.csv", style="dim")
    screen.print()
    for sweep in result.sweeps:
        screen.say(f"{sweep.name}: {' '.join(sweep.findings)}")
    if result.warnings:
        screen.print()
    for warning in result.warnings:
        screen.say(f"{warning.message} ({warning.code})", "warning: ")
    screen.print(f"\nWrote {', '.join(map(str, paths))}")


def _row(analysis: "Analysis") -> list[str]:
    """A ratio that noise could have made is a dash."""
    from rheoid.report.laos.labels import HEADLINE

    cells = [f"{analysis.amplitude * (100 if analysis.control == 'strain' else 1):.4g}"]
    for key in HEADLINE[analysis.control]:
        measure, ratio = analysis.measures.get(key), key.endswith("ratio")
        if measure and (
            not ratio or (analysis.nonlinear and abs(measure.value) > 2 * measure.error)
        ):
            cells.append(f"{measure.value:.{3 if ratio else 4}g}")
        else:
            cells.append("-")
    return [f"{analysis.angular_frequency:.4g}", *cells, " ".join(analysis.codes)]
