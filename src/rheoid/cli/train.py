"""The train command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rheoid.cli.options import Columns, Curvature, Diffusion, ModelFiles, Out, Overwrite, Scheduler

if TYPE_CHECKING:
    from rheoid.results.estimator import Estimator


def train(
    out: Out,
    models: Annotated[
        str | None,
        Option("--models", "--model", metavar="A,B", help="Train only these, not every model."),
    ] = None,
    shear: Annotated[
        list[str] | None,
        Option(metavar="DE:WI", help="A test, as 1:10 (the default) or 1:2,5,10. Repeatable."),
    ] = None,
    extension: Annotated[
        list[str] | None,
        Option(metavar="DE:WI", help="A test in oscillatory planar extension. Repeatable."),
    ] = None,
    sweep: Annotated[
        Path | None,
        Option(metavar="FILE", help="A typical sample's frequency sweep: gives the settings."),
    ] = None,
    method: Annotated[str, Option(help="atlas, or the LAOS paper's forest.")] = "atlas",
    ranges: Annotated[
        list[str] | None,
        Option("--range", metavar="NAME=LOW:HIGH[:log]", help="A range, or 'paper'. Repeatable."),
    ] = None,
    noise: Annotated[float, Option(help="The usual noise, as a share of the peak stress.")] = 0.01,
    error: Annotated[
        float, Option(help="The relative error in relaxation time, viscosity and amplitude.")
    ] = 0.02,
    window: Annotated[
        float | None, Option(help="How far a sample's De may be off: 0.1, or 0.02 for a forest.")
    ] = None,
    size: Annotated[
        int | None,
        Option(help="An atlas's boxes (2048) or a forest's samples (4096), if not banding."),
    ] = None,
    grid_search: Annotated[
        bool, Option("--grid-search", help="Size the forest by 10-fold cross-validation.")
    ] = False,
    radius_fraction: Annotated[
        float | None,
        Option(help="For parallel plates: where the strain is reported, 1 at the rim."),
    ] = None,
    banding: Annotated[
        bool, Option("--banding", help="Resolve the gap, so that the flow may band. Far slower.")
    ] = False,
    diffusion: Diffusion = None,
    curvature: Curvature = None,
    model_file: ModelFiles = None,
    column: Columns = None,
    temperature: Annotated[
        float | None, Option(metavar="C", help="Use the sweep at this temperature, in Celsius.")
    ] = None,
    modes: Annotated[int | None, Option(help="Fix the number of modes in the sweep's fit.")] = None,
    seed: Annotated[int, Option(help="The seed for the simulated samples.")] = 0,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Train estimators for one protocol, a file for each model."""
    from rheoid.cli.display import show_progress

    with show_progress() as progress:
        from rheoid.models.catalogue import choose_models
        from rheoid.report.saving import estimator_file, save
        from rheoid.results.folder import check_free
        from rheoid.workflows.estimation import training

        chosen = choose_models(models, model_file or ())
        check_free(out, [estimator_file(model.name) for model in chosen], overwrite)
        estimators = training.train(
            chosen,
            shear=shear or (),
            extension=extension or (),
            sweep=sweep,
            method=method.lower(),
            ranges=ranges or (),
            noise=noise,
            error=error,
            window=window,
            size=size,
            grid_search=grid_search,
            radius_fraction=radius_fraction,
            banding=banding,
            diffusion=diffusion,
            curvature=curvature,
            columns=column or (),
            temperature=temperature,
            modes=modes,
            seed=seed,
            scheduler=scheduler,
            progress=progress,
        )
        paths = save(estimators, out, overwrite=overwrite)
    _show(estimators, paths)


def _show(estimators: Sequence["Estimator"], paths: Sequence[Path]) -> None:
    from rich.table import Table

    from rheoid.cli.display import Screen

    screen, first = Screen(), estimators[0]
    table = Table("model", "parameter", "range", "R2, clean", "R2", "coverage", box=None)
    for estimator in estimators:
        for row, (name, each) in enumerate(estimator.parameters.items()):
            assert each.clean and each.noisy
            span = f"{each.range.low:g} to {each.range.high:g}" + ", log" * each.range.log
            scores = f"{each.clean.r2:.5f}", f"{each.noisy.r2:.3f}", f"{each.noisy.coverage:.0%}"
            table.add_row(estimator.model * (row == 0), name, span, *scores)
    screen.print(table, soft_wrap=False)
    screen.say(
        f"The last two columns are with {100 * first.noise:g}% noise and {100 * first.error:g}% "
        "errors in relaxation time, viscosity and amplitude. Intervals should cover 90%."
    )
    for estimator in estimators:
        if share := estimator.unsimulated:
            message = f"{estimator.title} has no settled cycle in {share:.0%} of its ranges."
            screen.say(f"{message} Those fluids are left out.", "warning: ")
    screen.print()
    if linear := first.reference:
        screen.say(
            f"The sweep gives a mean relaxation time of {linear.relaxation_time:.3g} s and a "
            f"viscosity of {linear.viscosity:.3g} Pa s, in {len(first.protocol.spectrum)} mode(s)."
        )
    screen.say(
        "Set on the instrument, under strain control, until the cycles repeat:", style="bold"
    )
    for test, setting in zip(
        first.protocol.tests, first.settings(None if linear else 1), strict=True
    ):
        frequency = setting.angular_frequency
        speed = f"rad/s ({frequency / 6.283185:.3g} Hz)" if linear else "over the relaxation time"
        screen.print(f"  {frequency:.3g} {speed} and {100 * setting.strain:.4g}% strain: {test}")
    screen.print(f"\nWrote {', '.join(map(str, paths))}")
