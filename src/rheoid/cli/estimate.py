"""The estimate command."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rheoid.cli.options import Columns, ModelFiles, Out, Overwrite, Select
from rheoid.errors import InputError

if TYPE_CHECKING:
    from rheoid.results.estimates import Estimates

SHOWN = 20


def estimate(
    files: Annotated[
        list[Path], Argument(help="Samples: files, or folders of files or of one folder a sample.")
    ],
    estimator: Annotated[
        list[Path],
        Option(
            "--estimator", "-e", metavar="PATH", help="A file or folder from train. Repeatable."
        ),
    ],
    out: Out,
    sweep: Annotated[
        Path | None, Option(metavar="FILE", help="One frequency sweep for all the samples.")
    ] = None,
    relaxation_time: Annotated[
        float | None, Option(metavar="S", help="Every sample's mean relaxation time, s.")
    ] = None,
    viscosity: Annotated[
        float | None, Option(metavar="PA_S", help="Every sample's zero-shear viscosity, Pa s.")
    ] = None,
    error: Annotated[
        float | None, Option(help="Their relative error and the amplitude's, if under the trained.")
    ] = None,
    misfit: Annotated[
        float, Option(help="Refuse a sample whose stress is missed by more than this fraction.")
    ] = 0.03,
    group: Annotated[
        str | None,
        Option(metavar="REGEX", help="Join files whose names give the same match, as '^[^_]+'."),
    ] = None,
    together: Annotated[bool, Option("--together", help="All the files are one sample.")] = False,
    column: Columns = None,
    select: Select = None,
    temperature: Annotated[
        float | None, Option(metavar="C", help="Use the tests at this temperature, in Celsius.")
    ] = None,
    model_file: ModelFiles = None,
    overwrite: Overwrite = False,
) -> None:
    """Apply trained estimators to many samples, and write one table."""
    from rheoid.cli.display import show_progress

    with show_progress() as progress:
        from rheoid.report.estimates import FILES
        from rheoid.report.saving import save
        from rheoid.results.folder import check_free
        from rheoid.workflows.estimation import applying

        check_free(out, FILES, overwrite)
        result = applying.estimate(
            estimator,
            files,
            sweep=sweep,
            relaxation_time=relaxation_time,
            viscosity=viscosity,
            error=error,
            misfit=misfit,
            group=group,
            together=together,
            columns=column or (),
            select=select or (),
            temperature=temperature,
            model_files=model_file or (),
            ignore=[*(out / name for name in FILES), *estimator],
            progress=progress,
        )
        if len(result.samples) == 1 and result.samples[0].refusal:
            raise InputError(result.samples[0].refusal)
        paths = save(result, out, overwrite=overwrite)
    _show(result, paths)
    if not result.answered:
        raise InputError(f"Every sample was refused. The first: {result.samples[0].refusal}")


def _show(result: "Estimates", paths: Sequence[Path]) -> None:
    from rich.table import Table

    from rheoid.cli.display import Screen, parameter_text

    screen = Screen()
    table = Table(
        "sample", "model", "misfit", "parameters (90% interval)", box=None, pad_edge=False
    )
    for sample in result.answered[:SHOWN]:
        best = sample.ranking[0]
        values = "\n".join(parameter_text(name, each) for name, each in best.parameters.items())
        models = "\n= ".join(each.model for each in sample.ranking if each.tied) or best.model
        table.add_row(sample.name, models, f"{best.misfit:.1%}", values)
    screen.print(table, soft_wrap=False)
    if (more := len(result.answered) - SHOWN) > 0:
        screen.print(f"and {more} more")
    screen.print()
    for refusal in [sample.refusal for sample in result.samples if sample.refusal][:SHOWN]:
        screen.say(refusal, "refused: ")
    cautions = Counter(each.message for sample in result.answered for each in sample.warnings)
    for message, count in cautions.most_common(5):
        screen.say(message, f"caution ({count} of {len(result.answered)}): ")
    for warning in result.warnings:
        screen.say(warning.message, "warning: ")
    screen.print(f"\nWrote {', '.join(map(str, paths))}")
