"""A result's files."""

from collections.abc import Sequence
from pathlib import Path

from rheoid.errors import InputError
from rheoid.report import batch, design, estimates, reproduction, solid
from rheoid.report.blow import files as blow
from rheoid.report.identify import files as identify
from rheoid.report.laos import files as laos
from rheoid.report.laos import tables as laos_tables
from rheoid.report.monitoring import files as monitoring
from rheoid.results import Identification, Laos
from rheoid.results.batch import Batch
from rheoid.results.blow import Blow
from rheoid.results.design import Design
from rheoid.results.estimates import Estimates
from rheoid.results.estimator import Estimator
from rheoid.results.folder import write_files
from rheoid.results.monitoring import Monitoring
from rheoid.results.reproduction import Reproduction
from rheoid.results.solid_fit import SolidFit

Result = (
    Batch
    | Blow
    | Design
    | Identification
    | Laos
    | Estimates
    | SolidFit
    | Monitoring
    | Reproduction
    | Estimator
    | Sequence[Estimator]
)

FILES = "result.json", "material.json", "report.html"
LAOS_FILES = "result.json", "measures.csv", "harmonics.csv", "cycles.csv", "report.html"


def save(result: Result, folder: str | Path, *, overwrite: bool = False) -> list[Path]:
    """Write a result's files, as its command does, and return their paths."""
    match result:
        case Identification():
            files = _identification(result)
        case Laos():
            files = _laos(result)
        case Batch():
            files = batch.files(result)
        case Blow():
            files = blow.files(result)
        case Design():
            files = design.files(result)
        case Estimates():
            files = estimates.files(result)
        case SolidFit():
            files = solid.files(result)
        case Monitoring():
            files = monitoring.files(result)
        case Reproduction():
            files = reproduction.files(result)
        case [Blow(), *_]:
            raise InputError("A sweep has several blows. Save each to its own folder.")
        case _:
            trained = [result] if isinstance(result, Estimator) else result
            files = {estimator_file(e.model): e.model_dump_json(indent=1) for e in trained}
            if len(files) < len(trained):
                raise InputError(
                    "Two estimators would share a file. Save them to separate folders."
                )
    return write_files(folder, files, overwrite)


def estimator_file(model: str) -> str:
    return "".join(c if c.isalnum() else "-" for c in model.lower()) + ".json"


def _identification(result: Identification) -> dict[str, str]:
    texts = (
        result.model_dump_json(indent=1),
        result.material().model_dump_json(indent=2, exclude_none=True),
        identify.render(result),
    )
    return dict(zip(FILES, texts, strict=True))


def _laos(result: Laos) -> dict[str, str]:
    texts = (
        result.model_dump_json(indent=1),
        laos_tables.measures(result),
        laos_tables.harmonics(result),
        laos_tables.cycles(result),
        laos.render(result),
    )
    return dict(zip(LAOS_FILES, texts, strict=True))
