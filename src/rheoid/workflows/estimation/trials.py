"""Calibrate and score an estimator on simulated samples that it has not seen."""

from collections.abc import Sequence

import numpy as np

from rheoid.infer.estimators.ranges import Ranges, r_squared
from rheoid.infer.posterior import INTERVAL
from rheoid.measurements import Array
from rheoid.models import FluidModel
from rheoid.results.estimator import Estimator, Protocol, Score
from rheoid.workflows.estimation.features import FINEST, STRAIN_WINDOW, Observation
from rheoid.workflows.estimation.replies import reply
from rheoid.workflows.estimation.responses import chebyshev, cycles

CYCLE = 512  # points, in the one cycle that a noise level refers to
TRIALS = 2400


def simulated(
    model: FluidModel,
    protocol: Protocol,
    ranges: Ranges,
    count: int,
    rng: np.random.Generator,
    noise: float = 0.0,
    error: float = 0.0,
    window: float = 0.0,
) -> tuple[Array, list[Observation]]:
    """True values and observations, with noise as a share of the peak stress."""
    values = ranges.latin_hypercube(count, rng)
    stated = rng.uniform(-1, 1, (count, 3)) * [window, min(window, STRAIN_WINDOW), 0]
    true = np.exp(stated + error * rng.standard_normal((count, 3)))
    stress = cycles(model, protocol, ranges.named(values), factors=true)
    clean = chebyshev(stress, protocol.order).reshape(*stress.shape[:2], -1)
    errors = abs(stress).max(-1, keepdims=True) * noise * (2 / CYCLE) ** 0.5
    measured = clean + errors * rng.standard_normal(clean.shape)
    floor = FINEST**2 * (clean**2).sum(-1, keepdims=True)
    variances = np.broadcast_to(errors**2 + floor, clean.shape)
    sound = np.flatnonzero(np.isfinite(clean).all((1, 2)))
    return values[sound], [
        Observation(measured[i], variances[i], stated[i], np.full(3, error)) for i in sound
    ]


def calibrated_levels(
    estimator: Estimator, truth: Array, seen: Sequence[Observation]
) -> list[tuple[float, float]]:
    """For each parameter, the posterior's quantiles that 5% of the truths lie below and above."""
    ranks = []
    for point, each in zip(estimator.ranges.coordinates(truth), seen, strict=True):
        posterior = reply(estimator, each).posterior
        assert posterior
        pairs = zip(point, posterior.marginals(len(point)), strict=True)
        ranks.append([np.interp(value, *marginal) for value, marginal in pairs])
    low, high = np.quantile(ranks, INTERVAL, axis=0)
    return list(zip(low.clip(0.005, 0.1), high.clip(0.9, 0.995), strict=True))


def scores(estimator: Estimator, truth: Array, seen: Sequence[Observation]) -> list[Score]:
    low, value, high = np.stack([reply(estimator, each).values for each in seen], axis=1)
    covered = np.mean((low <= truth) & (truth <= high), axis=0)
    pairs = zip(r_squared(truth, value), covered, strict=True)
    return [Score(r2=r2, coverage=coverage) for r2, coverage in pairs]
