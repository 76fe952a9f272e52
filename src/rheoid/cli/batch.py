"""The batch command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rheoid.cli.options import Columns, Curvature, Diffusion, ModelFiles, Out, Scheduler, Select
from rheoid.errors import InputError

if TYPE_CHECKING:
    from rheoid.results.batch import Batch

SHOWN = 20


def batch(
    files: Annotated[
        list[Path], Argument(help="Samples: files, or folders of files or of one folder a sample.")
    ],
    out: Out,
    group: Annotated[
        str | None,
        Option(metavar="REGEX", help="Join files whose names give the same match, as '^[^_]+'."),
    ] = None,
    extension: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="The files of tests in extension, as '*pull*'. Repeatable."),
    ] = None,
    models: Annotated[str | None, Option(metavar="A,B", help="Try only these.")] = None,
    temperature: Annotated[
        float | None, Option(metavar="C", help="Use the tests at this temperature, in Celsius.")
    ] = None,
    column: Columns = None,
    select: Select = None,
    geometry: Annotated[
        str | None, Option(help="plate, cone or cylinder, in place of what the files say.")
    ] = None,
    model_file: ModelFiles = None,
    modes: Annotated[int | None, Option(help="Fix the number of modes.")] = None,
    seed: Annotated[int, Option(help="The seed for sampling the posteriors.")] = 0,
    banding: Annotated[
        str, Option(help="Refit with the gap resolved: auto (where it bands), always or never.")
    ] = "auto",
    diffusion: Diffusion = None,
    curvature: Curvature = None,
    limit: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="Bound the next test, as max-strain=5. Repeatable."),
    ] = None,
    workers: Annotated[int | None, Option(help="The cores to use. By default, all.")] = None,
    scheduler: Scheduler = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a table that was made with other options.")
    ] = False,
) -> None:
    """Identify many samples into one table. Run it again to resume."""
    from rheoid.cli.display import show_progress

    with show_progress() as progress:
        from rheoid.report.saving import save
        from rheoid.workflows.batch import run

        result = run.batch(
            files[0] if len(files) == 1 else files,
            out,
            group=group,
            extension=extension or (),
            models=models,
            model_files=model_file or (),
            temperature=temperature,
            columns=column or (),
            select=select or (),
            geometry=geometry and geometry.lower(),
            modes=modes,
            seed=seed,
            limits=dict(map(_limit, limit or ())),
            banding=banding.lower(),
            diffusion=diffusion,
            curvature=curvature,
            workers=workers,
            scheduler=scheduler,
            overwrite=overwrite,
            progress=progress,
        )
        paths = save(result, out, overwrite=True)  # the workflow has claimed the folder
    _show(result, paths)
    if not result.identified:
        raise InputError(f"No sample was identified. The first: {result.samples[0].reason}")


def _limit(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip().replace("-", "_"), float(value)
    except ValueError:
        raise InputError(f"--limit {text}: give a name and a number, as max-strain=5.") from None


def _show(result: "Batch", paths: Sequence[Path]) -> None:
    from rich.table import Table

    from rheoid.cli.display import Screen, parameter_text

    screen, identified = Screen(), result.identified
    headers = "sample", "verdict", "model", "nrmse", "parameters (90% interval)"
    table = Table(*headers, box=None, pad_edge=False)
    for sample in identified[:SHOWN]:
        best = sample.summary
        assert best
        values = "\n".join(parameter_text(name, each) for name, each in best.parameters.items())
        models = "\n= ".join([best.model, *best.tied_with])
        table.add_row(sample.name, best.verdict.kind, models, f"{best.nrmse:.4f}", values)
    screen.print(table, soft_wrap=False)
    if (more := len(identified) - SHOWN) > 0:
        screen.print(f"and {more} more")
    screen.print()
    for sample in [each for each in result.samples if each.reason][:SHOWN]:
        screen.say(f"{sample.reason}", f"{sample.status} ({sample.name}): ")
    screen.print(f"Identified {len(identified)} of {len(result.samples)} samples.")
    screen.print(f"\nWrote {', '.join(map(str, paths))}")
