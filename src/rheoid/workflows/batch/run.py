"""From a folder of samples to a line for each."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rheoid.errors import InputError
from rheoid.infer.fluid import MAX_MODES
from rheoid.models import FluidModel
from rheoid.models.catalogue import choose_models
from rheoid.readers.words.options import parse_all
from rheoid.results.batch import FILES, Batch, Sample
from rheoid.workflows.batch.ledger import SAMPLES, Ledger
from rheoid.workflows.batch.sample import Fault, identify_sample
from rheoid.workflows.estimation.samples import sort_samples
from rheoid.workflows.gaps import gap_settings
from rheoid.workflows.identification.banding import check_choice
from rheoid.workflows.identification.limits import stated_limits
from rheoid.workflows.inputs import Data, at_temperature, in_geometry
from rheoid.workflows.jobs import Lost, as_done
from rheoid.workflows.parcels import File, pack_model


def batch(
    data: Data,
    out: str | Path,
    *,
    group: str | None = None,
    extension: Sequence[str] = (),
    models: str | FluidModel | Iterable[str | FluidModel] | None = None,
    model_files: Sequence[str | Path] = (),
    temperature: float | None = None,
    columns: Sequence[str] = (),
    select: Sequence[str] = (),
    geometry: str | None = None,
    modes: int | None = None,
    seed: int = 0,
    limits: Mapping[str, float | None] | None = None,
    banding: str = "auto",
    diffusion: float | None = None,
    curvature: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
) -> Batch:
    """Identify each sample, keeping its result under `out`, where a later call finds it.

    `data` is files and folders, or a mapping from names to what `identify` takes. `extension` are
    patterns for the names of tests in extension. The samples share `workers` cores, by default
    all, or go to the Dask cluster at `scheduler`. The other options are `identify`'s.
    """
    out, chosen = Path(out), choose_models(models, model_files)
    options: dict[str, Any] = {
        "extension": [extension] if isinstance(extension, str) else list(extension),
        "temperature": temperature,
        "columns": list(columns),
        "select": list(select),
        "geometry": geometry,
        "modes": modes,
        "seed": seed,
        "limits": stated_limits(limits or {}),
        "banding": banding,
        "diffusion": diffusion,
        "curvature": curvature,
    }
    _check(options)
    ours = [out / name for name in (*FILES, SAMPLES)]
    if not (isinstance(data, str | os.PathLike) and Path(data).resolve() == out.resolve()):
        ours.append(out)
    samples = sort_samples(data, group, [*ours, *map(Path, model_files)])
    release = version("rheoid")
    ledger = Ledger(out, options | {"models": chosen, "version": release}, overwrite)
    packed = list(map(pack_model, chosen))
    # A pattern may name folders, so that many of them travel with each file.
    depth = max(
        (len(re.findall(r"[/\\]", p)) for p in (*columns, *options["extension"])), default=0
    )
    lines: dict[str, Sample] = {}

    def unfinished() -> Iterator[tuple[Sample, Callable[[], dict[str, str] | Fault]]]:
        for name, given in samples.items():
            try:
                items = [
                    File.of(Path(item), depth) if isinstance(item, str | os.PathLike) else item
                    for item in given
                ]
            except InputError as refusal:
                lines[name] = Sample(name=name, status="refused", reason=str(refusal))
                continue
            if (entry := ledger.entry(name, items)).summary:
                lines[name] = entry
            else:
                yield entry, partial(identify_sample, items, packed, options)

    progress(f"Identifying {len(samples)} samples")
    for entry, outcome in as_done(unfinished(), len(samples), workers, scheduler):
        if isinstance(outcome, Lost):
            outcome = Fault("failed", f"{entry.name}: {outcome.message} Run the batch again.")
        if isinstance(outcome, Fault):
            lines[entry.name] = entry.model_copy(update=outcome._asdict() | {"folder": None})
        else:
            lines[entry.name] = ledger.record(entry, outcome)
        progress(f"Finished {len(lines)} of {len(samples)}: {entry.name}")
    stated = {name: value for name, value in options.items() if name != "seed"}
    return Batch(
        samples=[lines[name] for name in samples],
        options={"models": [model.name for model in chosen], "group": group} | stated,
        seed=seed,
        version=release,
    )


def _check(options: Mapping[str, Any]) -> None:
    """Refuse once what every sample would be refused for."""
    if options["modes"] is not None and not 1 <= options["modes"] <= MAX_MODES:
        raise InputError(f"Ask for 1 to {MAX_MODES} modes, or leave the number to be chosen.")
    if options["seed"] < 0:
        raise InputError("The seed must be zero or more.")
    parse_all([each for each in options["columns"] if ":" not in each])
    check_choice(options["banding"])
    gap_settings(options["diffusion"], options["curvature"])
    in_geometry([], options["geometry"])
    at_temperature([], options["temperature"])
