"""The monitor command."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from rheoid.cli.options import Columns, Out, Overwrite, Select

if TYPE_CHECKING:
    from rheoid.results.monitoring import Monitoring

SHOWN = 40


def monitor(
    files: Annotated[
        list[Path], Argument(help="Three-tone records and frequency sweeps, or folders of them.")
    ],
    out: Out,
    watch: Annotated[
        bool, Option("--watch", help="Follow the folders, and print alarms as JSON lines.")
    ] = False,
    age: Annotated[
        list[str] | None,
        Option(metavar="FILE=AGE", help="A file's age, as 'run3.csv=15min'. Repeatable."),
    ] = None,
    mixed: Annotated[
        str | None, Option(metavar="DATE TIME", help="When the sample was made.")
    ] = None,
    interval: Annotated[
        str | None, Option(metavar="TIME", help="From one test to the next, as 5min.")
    ] = None,
    inertia: Annotated[
        float | None, Option(metavar="PA_S2", help="The instrument's inertia, Pa s^2.")
    ] = None,
    solvent_viscosity: Annotated[
        float | None, Option(metavar="PA_S", help="Fix the solvent's viscosity, Pa s.")
    ] = None,
    method: Annotated[str, Option(help="posterior, or the MAPS paper's network.")] = "posterior",
    confidence: Annotated[float, Option(help="The probability that raises an alarm.")] = 0.95,
    column: Columns = None,
    select: Select = None,
    seed: Annotated[int, Option(help="The seed for sampling the posteriors.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Follow an ageing sample towards gelation."""
    from rheoid.cli.display import show_progress

    options: dict[str, Any] = {"ages": age or [], "mixed": mixed, "interval": interval}
    options |= {"inertia": inertia, "solvent_viscosity": solvent_viscosity, "seed": seed}
    options |= {"method": method.lower(), "confidence": confidence}
    options |= {"columns": column or [], "select": select or []}
    if watch:
        return _watch(files, out, overwrite, options)
    with show_progress() as progress:
        from rheoid.report.monitoring.files import FILES
        from rheoid.report.saving import save
        from rheoid.results.folder import check_free
        from rheoid.workflows.monitoring import run

        check_free(out, FILES, overwrite)
        found = list(run.files_in(files, [out / name for name in FILES])) or files
        result = run.monitor(found, progress=progress, **options)
        paths = save(result, out, overwrite=overwrite)
    return _show(result, paths)


def _watch(folders: list[Path], out: Path, overwrite: bool, options: dict[str, Any]) -> None:
    from rheoid.report.monitoring.files import FILES
    from rheoid.report.monitoring.live import LiveReport
    from rheoid.workflows.monitoring.run import Follower, Options
    from rheoid.workflows.monitoring.watching import watch

    live = LiveReport(out, overwrite)
    follower = Follower(Options(**options), live.earlier)
    results = watch(follower, folders, [out / name for name in FILES])
    try:
        for count, result in enumerate(results):
            for line in live.show(result):
                print(line, end="", flush=True)
            said = [f"{each.name}: {each.verdict}" for each in result.series]
            if not count:
                said.append(f"Watching. The report is {out / 'report.html'}. Stop with Ctrl+C.")
            print(*said, sep="\n", file=sys.stderr, flush=True)
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)


def _show(result: "Monitoring", paths: Sequence[Path]) -> None:
    from rich.table import Table

    from rheoid.cli.display import Screen

    screen = Screen()
    for note in result.notes:
        screen.say(note.message, "note: ", "dim")
    for warning in result.warnings[:SHOWN]:
        screen.say(warning.message, "warning: ")
    for series in result.series:
        heads = "min", "x (90% interval)", "P(x<5)", "P(x<3)", "P(x<2)", "regime", "channels"
        table = Table(*heads, box=None, pad_edge=False)
        for point in [each for each in result.points if each.series == series.name][-SHOWN:]:
            table.add_row(
                f"{point.time / 60:.4g}",
                f"{point.x.value:.2f} ({point.x.low:.2f} to {point.x.high:.2f})",
                *(f"{each:.2f}" for each in point.crossed.values()),
                point.regime if point.adequate else "unreliable",
                "" if point.usable_channels is None else f"{point.usable_channels} of 19",
            )
        screen.print(f"\n{series.name}", style="bold")
        screen.print(table, soft_wrap=False)
        screen.say(series.verdict, style="bold")
    screen.print(f"\nWrote {', '.join(map(str, paths))}")
