"""Train an estimator for each model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from rheoid.errors import InputError
from rheoid.infer.estimators.charting import chart
from rheoid.infer.estimators.ranges import Ranges
from rheoid.measurements import Array
from rheoid.models import FluidModel
from rheoid.models.catalogue import choose_models
from rheoid.models.text import equation_lines
from rheoid.results.estimator import Estimator, Parameter, Protocol, Range
from rheoid.results.packed import Packed
from rheoid.workflows.estimation import paper, trials
from rheoid.workflows.estimation.features import reaches
from rheoid.workflows.estimation.protocols import Points, pipkin_points, ranges_for, reference_from
from rheoid.workflows.estimation.responses import chebyshev, converged_order, cycles
from rheoid.workflows.gaps import gap_settings
from rheoid.workflows.inputs import Data
from rheoid.workflows.jobs import in_order
from rheoid.workflows.parcels import pack_model, unpack_model

SIZES = {"atlas": 2048, "forest": 16**3}  # boxes, and samples
BANDED_SIZES = {"atlas": 128, "forest": 1024}  # a cycle across the gap costs far more
BANDED_TRIALS = 600
WINDOWS = {"atlas": 0.1, "forest": 0.02}
MAX_SIZE = 50_000
FEWEST_SOUND = 0.5  # of the ranges must have a settled cycle


def train(
    models: str | FluidModel | Iterable[str | FluidModel] | None = None,
    *,
    shear: Points = (),
    extension: Points = (),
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
    temperature: float | None = None,
    modes: int | None = None,
    seed: int = 0,
    scheduler: str | None = None,
    progress: Callable[[str], None] = lambda stage: None,
) -> list[Estimator]:
    """An estimator for each model, all for one protocol. The options are the command's.

    `shear` and `extension` are tests, as pairs (De, Wi); by default, shear at (1, 10). `sweep` is
    a typical sample's frequency sweep, which sets the spectrum's shape and the instrument.
    """
    if method not in SIZES:
        raise InputError(f"No method is called '{method}'. Give --method atlas or forest.")
    window = WINDOWS[method] if window is None else window
    if not banding and (diffusion, curvature) != (None, None):
        raise InputError("--diffusion and --curvature describe the gap. Add --banding.")
    gap = gap_settings(diffusion, curvature) if banding else None
    size = (BANDED_SIZES if banding else SIZES)[method] if size is None else size
    _check(
        noise=(noise, 0, 0.2), error=(error, 0, 0.1), window=(window, 0.001, WINDOWS[method] * 3)
    )
    _check(size=(size, 32, MAX_SIZE), seed=(seed, 0, 2**32 - 1), modes=(modes, 1, 16))
    _check(**{"radius-fraction": (radius_fraction, 0.5, 1)})
    if grid_search and method != "forest":
        raise InputError("--grid-search sizes a forest. Add --method forest, or leave it out.")
    chosen = choose_models(models, model_files)
    protocol = Protocol(
        tests=pipkin_points(shear, extension, window), radius_fraction=radius_fraction, gap=gap
    )
    common: dict[str, Any] = {"method": method, "noise": noise, "error": error, "window": window}
    if sweep is not None:
        common["reference"], spectrum = reference_from(sweep, columns, temperature, modes)
        protocol = protocol.model_copy(update={"spectrum": spectrum})
    jobs = {
        model.name: partial(
            _trained, pack_model(model), grid_search, protocol, limits, size, seed, common
        )
        for model, limits in zip(chosen, ranges_for(chosen, ranges), strict=True)
    }
    if banding and scheduler is None:  # slow enough to need watching, and threaded already
        return [job(progress=progress) for job in jobs.values()]
    return in_order(jobs, scheduler, lambda name: progress(f"Training {name}"))


def _trained(
    model: str | bytes,
    grid_search: bool,
    *settings: Any,
    progress: Callable[[str], None] = lambda stage: None,
) -> Estimator:
    # The matrices are small: threads of their own would only fight the simulator's.
    with threadpool_limits(1):
        draft = _Draft(unpack_model(model), *settings, progress=progress)
        forest = draft.common["method"] == "forest"
        return draft.scored(draft.forest(grid_search) if forest else draft.atlas())


def _check(**options: tuple[float | None, float, float]) -> None:
    for name, (value, least, most) in options.items():
        if value is not None and not least <= value <= most:
            raise InputError(f"--{name} is {value:g}. Give a number from {least:g} to {most:g}.")


class _Draft:
    """One model's estimator in the making."""

    def __init__(
        self,
        model: FluidModel,
        protocol: Protocol,
        limits: dict[str, Range],
        size: int,
        seed: int,
        common: dict[str, Any],
        *,
        progress: Callable[[str], None],
    ) -> None:
        self.progress = progress
        progress(f"Training {model.title}")
        self.model, self.protocol, self.limits, self.size = model, protocol, limits, size
        self.ranges, self.rng = Ranges(limits), np.random.default_rng(seed)
        self.count = BANDED_TRIALS if protocol.gap else trials.TRIALS
        self.pilot = cycles(model, protocol, self.ranges.named(self._sample(256)))
        sound = np.isfinite(self.pilot).all((1, 2)).mean()
        if sound < FEWEST_SOUND:
            raise InputError(
                f"{model.title} has no settled cycle over {1 - sound:.0%} of its ranges in these "
                "tests. Lower Wi, narrow the ranges, or leave the model out."
            )
        self.common: dict[str, Any] = common | {"seed": seed, "unsimulated": 1 - sound}

    def atlas(self) -> Estimator:
        noise, error, window = (self.common[name] for name in ("noise", "error", "window"))
        reach, order = reaches(window, error), self.protocol.order

        def simulate(coordinates: Array) -> Array:
            self.progress(f"Charting {self.model.title}: {len(coordinates)} more cycles")
            values = self.ranges.named(self.ranges.values(coordinates[:, :-3]))
            logs = (2 * coordinates[:, -3:] - 1) * reach
            stress = cycles(self.model, self.protocol, values, 96, np.exp(logs))
            return np.c_[chebyshev(stress, order), logs]

        def usual(features: Array) -> Array:
            sizes = np.linalg.norm(features[:, :-3].reshape(len(features), -1, order + 1), axis=-1)
            errors = sizes.repeat(order + 1, axis=1) * max(noise, 1e-3) * (2 / trials.CYCLE) ** 0.5
            return np.c_[errors, np.full((len(features), 3), max(error, 1e-3))]

        atlas = chart(simulate, usual, len(self.limits) + 3, self.size, self.rng)
        draft = self._stored(atlas, {"boxes": len(atlas.centres)})
        levels = trials.calibrated_levels(draft, *self._trials(self.count, noisy=True))
        return _with(draft, levels=levels)

    def forest(self, search: bool) -> Estimator:
        from rheoid.infer.estimators.forest_training import grid_search, grow, importance

        self.protocol = self.protocol.model_copy(update={"order": converged_order(self.pilot)})
        features, values = self._table(self.size)
        depth, trees = paper.FORESTS.get(self.model.name, paper.FORESTS["lptt"])
        if search:
            depth, trees = grid_search(features, values, *paper.GRID, self.common["seed"]).best
        forest = grow(features, values, depth, trees, self.common["seed"])
        draft = self._stored(forest, {"samples": len(values), "depth": depth, "trees": trees})
        return _with(draft, importance=importance(forest, *self._table(400), self.rng).tolist())

    def scored(self, draft: Estimator) -> Estimator:
        clean = trials.scores(draft, *self._trials(self.count // 3, noisy=False))
        noisy = trials.scores(draft, *self._trials(self.count, noisy=True))
        return _with(draft, clean=clean, noisy=noisy)

    def _sample(self, count: int) -> Array:
        return self.ranges.latin_hypercube(count, self.rng)

    def _table(self, count: int) -> tuple[Array, Array]:
        values, seen = self._trials(count, noisy=False)
        return np.array([each.coefficients.ravel() for each in seen]), values

    def _trials(self, count: int, noisy: bool) -> tuple[Array, list[trials.Observation]]:
        self.progress(f"Simulating {count} samples of {self.model.title}")
        faults = [self.common[name] for name in ("noise", "error", "window") if noisy]
        return trials.simulated(self.model, self.protocol, self.ranges, count, self.rng, *faults)

    def _stored(self, core: Any, options: dict[str, int]) -> Estimator:
        return Estimator(
            model=self.model.name,
            title=self.model.title,
            equation=list(equation_lines(self.model)),
            protocol=self.protocol,
            parameters={name: Parameter(range=each) for name, each in self.limits.items()},
            options=options,
            version=version("rheoid"),
            arrays={field.name: Packed.of(getattr(core, field.name)) for field in fields(core)},
            **self.common,
        )


def _with(estimator: Estimator, **columns: Sequence[Any]) -> Estimator:
    """The estimator, with these fields set in each of its parameters."""
    parameters = {
        name: each.model_copy(update={field: column[i] for field, column in columns.items()})
        for i, (name, each) in enumerate(estimator.parameters.items())
    }
    return estimator.model_copy(update={"parameters": parameters})
