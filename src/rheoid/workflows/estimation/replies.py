"""One estimator's reply to one observation, by either method."""

from dataclasses import dataclass

import numpy as np

from rheoid.infer.estimators.atlas import Atlas, Mixture
from rheoid.infer.estimators.forest import Forest
from rheoid.measurements import Array
from rheoid.results.estimator import Estimator
from rheoid.workflows.estimation.features import FINEST, Observation, reaches


@dataclass(frozen=True, eq=False)
class Reply:
    """`coordinates`[5, parameter] are the 0.5% point, the interval's low end, the estimate, the
    high end and the 99.5% point. They pass 0 or 1 where the data asks for more than the range."""

    coordinates: Array
    values: Array
    posterior: Mixture | None = None
    spreads: Array | None = None


def reply(estimator: Estimator, seen: Observation) -> Reply:
    core = estimator.core
    return (
        _vote(core, estimator, seen) if isinstance(core, Forest) else _infer(core, estimator, seen)
    )


def _infer(atlas: Atlas, estimator: Estimator, seen: Observation) -> Reply:
    # The stated conditions are three more measurements, of the atlas's last three coordinates.
    posterior = atlas.posterior(
        np.append(seen.coefficients, seen.offsets),
        np.append(seen.variances, [max(seen.error, FINEST) ** 2] * 3),
        np.append(seen.imperfection, [0] * 3),
    )
    levels = [each.levels for each in estimator.parameters.values()]
    points = [
        np.interp((0.005, low, 0.5, high, 0.995), below, nodes)
        for (low, high), (nodes, below) in zip(
            levels, posterior.marginals(len(levels)), strict=True
        )
    ]
    coordinates = np.array(points).T
    return Reply(coordinates, estimator.ranges.values(coordinates[1:4]), posterior)


def _vote(forest: Forest, estimator: Estimator, seen: Observation) -> Reply:
    votes = forest.votes(seen.coefficients[:, : estimator.protocol.order + 1].reshape(1, -1))[0]
    points = np.quantile(votes, [0.005, 0.05, 0.5, 0.95, 0.995], axis=1)
    points[2] = votes.mean(1)
    points[:2], points[3:] = np.minimum(points[:2], points[2]), np.maximum(points[3:], points[2])
    return Reply(estimator.ranges.coordinates(points), points[1:4], spreads=votes.std(1))


def factors(estimator: Estimator, answer: Reply) -> Array:
    """The likeliest true Deborah number, strain and viscosity, over the protocol's."""
    if answer.posterior is None:
        return np.ones(3)
    likeliest = answer.posterior.means[answer.posterior.log_masses.argmax(), -3:]
    return np.exp((2 * likeliest - 1) * reaches(estimator.window, estimator.error))
