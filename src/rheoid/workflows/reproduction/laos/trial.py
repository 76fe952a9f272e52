"""One pass of the paper's workflow: sample, simulate, decompose, split and train."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rheoid.infer.estimators.forest import Forest
from rheoid.infer.estimators.forest_training import grow_to_depths
from rheoid.infer.estimators.ranges import Ranges, r_squared
from rheoid.measurements import Array
from rheoid.models import find_model
from rheoid.results.estimator import PipkinPoint, Protocol
from rheoid.workflows.estimation.paper import FORESTS, RANGES
from rheoid.workflows.estimation.responses import chebyshev, converged_order, cycles
from rheoid.workflows.reproduction.laos.printed import DEPTHS, SYMBOLS


class Setting(NamedTuple):
    """The last of `depths` is the paper's choice."""

    model: str
    test: PipkinPoint
    depths: Sequence[int]
    trees: int


_DEPTH, _TREES = FORESTS["rolie-poly"]
LPTT = Setting("lptt", PipkinPoint(deborah=1, weissenberg=10), DEPTHS[-1:], 100)
EPTT = LPTT._replace(model="eptt", depths=DEPTHS)
ROLIE_POLY = Setting("rolie-poly", PipkinPoint(deborah=1, weissenberg=50), (_DEPTH,), _TREES)


@dataclass(frozen=True)
class Trial:
    """`side` cubed samples, of which a tenth are held out. Each step is taken when first needed."""

    setting: Setting
    side: int
    seed: int

    @cached_property
    def ranges(self) -> Ranges:
        return Ranges(RANGES[self.setting.model])

    @property
    def symbols(self) -> list[str]:
        return [SYMBOLS[name] for name in self.ranges.names]

    @property
    def held(self) -> slice:
        return slice(round(self.side**3 / 10))  # a Latin hypercube comes in random order

    @property
    def kept(self) -> slice:
        return slice(self.held.stop, None)

    @cached_property
    def values(self) -> Array:
        return self.ranges.latin_hypercube(self.side**3, np.random.default_rng(self.seed))

    def simulate(self, values: Array, test: PipkinPoint | None = None) -> Array:
        protocol = Protocol(tests=[test or self.setting.test])
        return cycles(find_model(self.setting.model), protocol, self.ranges.named(values))

    @cached_property
    def stress(self) -> Array:
        return self.simulate(self.values)

    @cached_property
    def order(self) -> int:
        return converged_order(self.stress)

    @cached_property
    def features(self) -> Array:
        return chebyshev(self.stress, self.order)

    @cached_property
    def forests(self) -> list[Forest]:
        training = self.features[self.kept], self.values[self.kept]
        return grow_to_depths(*training, self.setting.depths, self.setting.trees, self.seed)

    def estimate(self, stress: Array) -> Array:
        return self.forests[-1].votes(chebyshev(stress, self.order)).mean(-1)

    @cached_property
    def estimates(self) -> Array:
        return self.estimate(self.stress)

    @property
    def r2(self) -> Array:
        """Of each parameter in training, then in validation."""
        parts = self.kept, self.held
        return np.hstack([r_squared(self.values[part], self.estimates[part]) for part in parts])

    def replay(self, test: PipkinPoint | None = None) -> tuple[Array, Array]:
        """The held-out cycles from the true parameters, and from the estimates.

        Both have the true beta, as in the paper, since a flow curve gives it.
        """
        truth = self.values[self.held]
        estimates = np.hstack([truth[:, :1], self.estimates[self.held, 1:]])
        return self.simulate(truth, test), self.simulate(estimates, test)
