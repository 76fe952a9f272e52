"""Train an estimator for each model."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rheoid.errors import InputError
from rheoid.infer.fluid import MAX_MODES
from rheoid.models import FluidModel
from rheoid.models.catalogue import choose_models
from rheoid.results.estimator import Estimator, Protocol
from rheoid.workflows.arguments import checked
from rheoid.workflows.conditions import check_conditions
from rheoid.workflows.estimation.drafting import trained
from rheoid.workflows.estimation.protocols import Points, pipkin_points, ranges_for, reference_from
from rheoid.workflows.files import Data
from rheoid.workflows.gaps import gap_settings
from rheoid.workflows.jobs import in_order
from rheoid.workflows.options import Progress, Select, check_choice, check_range, silent
from rheoid.workflows.parcels import pack_model

SIZES = {"atlas": 2048, "forest": 16**3}  # boxes, and samples
BANDED_SIZES = {"atlas": 128, "forest": 1024}  # a cycle across the gap costs far more
WINDOWS = {"atlas": 0.1, "forest": 0.02}
MAX_SIZE = 50_000


@checked
def train(
    models: str | FluidModel | Iterable[str | FluidModel] | None = None,
    *,
    shear: Points = (),
    planar: Points = (),
    sweep: Data | None = None,
    method: str = "atlas",
    ranges: Sequence[str] = (),
    noise: float = 0.01,
    error: float = 0.02,
    window: float | None = None,
    size: int | None = None,
    grid_search: bool = False,
    radius_fraction: float | None = None,
    banding: bool = False,
    diffusion: float | None = None,
    curvature: float | None = None,
    model_files: Sequence[str | Path] = (),
    columns: Sequence[str] = (),
    select: Select = (),
    temperature: float | None = None,
    modes: int | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[Estimator]:
    """An estimator for each of the `models`, all for one protocol, for `estimate` to apply.

    `shear` and `planar` are the tests, as pairs (De, Wi) or as text such as "1:2,5,10"; by
    default, shear at (1, 10). `sweep` is a typical sample's frequency sweep, which sets the shape
    of the spectrum. `radius_fraction` is for parallel plates: where the strain is reported.
    `banding` resolves the gap, with the `diffusion` and `curvature` of a `simulate.Gap`.

    `method` is "atlas", or the paper's "forest", whose depth and trees `grid_search` chooses.
    `size` is its number of boxes or samples. `ranges` change the parameters' own, as in
    "epsilon=0.01:1:log" or "paper". Three fractions say what to allow for: `noise` in the stress,
    `error` in the stated time, amplitude and viscosity, and the `window` about each De.

    `model_files`, `seed` and `progress` are as for `identify`. So are `columns`, `select`,
    `temperature` and `modes`, for the sweep. `scheduler` is a Dask cluster's address, to train on.
    """
    check_choice("method", method, SIZES)
    window = WINDOWS[method] if window is None else window
    if not banding and (diffusion, curvature) != (None, None):
        raise InputError("--diffusion and --curvature describe the gap. Add --banding.")
    gap = gap_settings(diffusion, curvature) if banding else None
    size = (BANDED_SIZES if banding else SIZES)[method] if size is None else size
    check_range("noise", noise, 0, 0.2)
    check_range("error", error, 0, 0.1)
    check_range("window", window, 0.001, WINDOWS[method] * 3)
    check_range("size", size, 32, MAX_SIZE)
    check_range("modes", modes, 1, MAX_MODES)
    check_range("radius_fraction", radius_fraction, 0.5, 1)
    check_conditions(temperature)
    if grid_search and method != "forest":
        raise InputError("--grid-search sizes a forest. Add --method forest, or leave it out.")
    chosen = choose_models(models, model_files)
    protocol = Protocol(
        tests=pipkin_points(shear, planar, window), radius_fraction=radius_fraction, gap=gap
    )
    common: dict[str, Any] = {"method": method, "noise": noise, "error": error, "window": window}
    if sweep is not None:
        common["reference"], spectrum = reference_from(sweep, columns, select, temperature, modes)
        protocol = protocol.model_copy(update={"spectrum": spectrum})
    jobs = {
        model.name: partial(
            trained, pack_model(model), grid_search, protocol, limits, size, seed, common
        )
        for model, limits in zip(chosen, ranges_for(chosen, ranges), strict=True)
    }
    if banding and scheduler is None:  # slow enough to need watching, and threaded already
        return [job(progress=progress) for job in jobs.values()]
    return in_order(jobs, scheduler, lambda name: progress(f"Training {name}"))
