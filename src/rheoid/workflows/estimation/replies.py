"""One estimator's reply to one observation, by either method."""

from dataclasses import dataclass

import numpy as np

from rheoid.infer.estimators.atlas import Atlas, Mixture
from rheoid.infer.estimators.forest import Forest
from rheoid.infer.posterior import INTERVAL
from rheoid.measurements import Array
from rheoid.results.estimator import Estimator
from rheoid.workflows.estimation.features import FINEST, Observation, reaches

# A stress that is missed by 1% casts this many percent of doubt on the stated conditions.
DOUBTED = np.array([5.0, 0.0, 5.0])


@dataclass(frozen=True, eq=False)
class Reply:
    """`values`[3, parameter] are the interval's low end, the estimate and the high end.

    As `coordinates` they pass 0 or 1 where the data asks for more than the trained range.
    """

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
        np.append(seen.variances, np.maximum(seen.errors, FINEST) ** 2),
        np.append(seen.imperfection, DOUBTED**2),
    )
    levels = [each.levels for each in estimator.parameters.values()]
    points = [
        np.interp((low, 0.5, high), below, nodes)
        for (low, high), (nodes, below) in zip(
            levels, posterior.marginals(len(levels)), strict=True
        )
    ]
    coordinates = np.array(points).T
    return Reply(coordinates, estimator.ranges.values(coordinates), posterior)


def _vote(forest: Forest, estimator: Estimator, seen: Observation) -> Reply:
    votes = forest.votes(seen.coefficients[:, : estimator.protocol.order + 1].reshape(1, -1))[0]
    (low, high), mean = np.quantile(votes, INTERVAL, axis=1), votes.mean(1)
    values = np.array([np.minimum(low, mean), mean, np.maximum(high, mean)])
    return Reply(estimator.ranges.coordinates(values), values, spreads=votes.std(1))


def factors(estimator: Estimator, answer: Reply) -> Array:
    """The likeliest true Deborah number, strain and viscosity, over the protocol's."""
    if answer.posterior is None:
        return np.ones(3)
    likeliest = answer.posterior.means[answer.posterior.log_masses.argmax(), -3:]
    return np.exp((2 * likeliest - 1) * reaches(estimator.window, estimator.error))
