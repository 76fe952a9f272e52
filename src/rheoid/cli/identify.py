"""The identify command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rheoid.cli.options import Columns, Curvature, Diffusion, ModelFiles, Out, Overwrite, Select


def _limit(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="Limits on the next test")


def identify(
    files: Annotated[
        list[Path], Argument(help="Waveforms, frequency sweeps, flow curves and start-ups.")
    ],
    out: Out,
    extension: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A test in extension: a uniaxial start-up or a planar waveform. Repeatable.",
        ),
    ] = None,
    models: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="Try only these: oldroyd-b, giesekus, lptt, eptt, fene-p, rolie-poly or your own.",
        ),
    ] = None,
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
    overwrite: Overwrite = False,
    min_frequency: Annotated[float | None, _limit("RAD/S", "By default 0.01.")] = None,
    max_frequency: Annotated[float | None, _limit("RAD/S", "By default 30.")] = None,
    max_strain: Annotated[float | None, _limit("STRAIN", "By default 10, or 1000%.")] = None,
    max_rate: Annotated[float | None, _limit("1/S", "In shear. By default 100.")] = None,
    max_stress: Annotated[float | None, _limit("PA", "In shear. By default 10000.")] = None,
    max_duration: Annotated[float | None, _limit("S", "By default 3600.")] = None,
    max_uniaxial_rate: Annotated[
        float | None, _limit("1/S", "Give it if you can stretch the sample.")
    ] = None,
    max_planar_rate: Annotated[
        float | None, _limit("1/S", "Give it if you can oscillate in planar extension.")
    ] = None,
    max_hencky_strain: Annotated[float | None, _limit("STRAIN", "By default 3.")] = None,
    max_tensile_stress: Annotated[float | None, _limit("PA", "By default 1e6.")] = None,
) -> None:
    """Rank and parameterise fluid models."""
    from rheoid.cli.display import show_progress, show_result

    with show_progress() as progress:
        from rheoid.report.saving import FILES, save
        from rheoid.results.folder import check_free
        from rheoid.workflows import identification

        check_free(out, FILES, overwrite)
        result = identification.identify(
            files,
            extension=extension or (),
            models=models,
            model_files=model_file or (),
            temperature=temperature,
            columns=column or (),
            select=select or (),
            geometry=geometry and geometry.lower(),
            modes=modes,
            seed=seed,
            limits={
                "min_frequency": min_frequency,
                "max_frequency": max_frequency,
                "max_strain": max_strain,
                "max_rate": max_rate,
                "max_stress": max_stress,
                "max_duration": max_duration,
                "max_uniaxial_rate": max_uniaxial_rate,
                "max_planar_rate": max_planar_rate,
                "max_hencky_strain": max_hencky_strain,
                "max_tensile_stress": max_tensile_stress,
            },
            banding=banding.lower(),
            diffusion=diffusion,
            curvature=curvature,
            progress=progress,
        )
        paths = save(result, out, overwrite=overwrite)
    show_result(result, paths)
