"""A worker's job: build, calibrate and score one model's estimator."""

from collections.abc import Sequence
from dataclasses import fields
from importlib.metadata import version
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from rheoid.errors import InputError
from rheoid.infer.estimators.charting import chart
from rheoid.infer.estimators.ranges import Ranges
from rheoid.measurements import Array
from rheoid.models import FluidModel
from rheoid.models.text import equation_lines
from rheoid.results.estimator import Estimator, Parameter, Protocol, Range
from rheoid.results.packed import Packed
from rheoid.workflows.estimation import paper, trials
from rheoid.workflows.estimation.features import reaches
from rheoid.workflows.estimation.responses import chebyshev, converged_order, cycles
from rheoid.workflows.options import Progress, silent
from rheoid.workflows.parcels import unpack_model

BANDED_TRIALS = 600
FEWEST_SOUND = 0.5  # of the ranges must have a settled cycle


def trained(
    model: str | bytes,
    grid_search: bool,
    *settings: Any,
    progress: Progress = silent,
) -> Estimator:
    # The matrices are small: threads of their own would only fight the simulator's.
    with threadpool_limits(1):
        draft = _Draft(unpack_model(model), *settings, progress=progress)
        forest = draft.common["method"] == "forest"
        return draft.scored(draft.forest(grid_search) if forest else draft.atlas())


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
        progress: Progress,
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
