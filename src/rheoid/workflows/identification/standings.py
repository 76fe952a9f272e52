"""Weigh the models' accounts of the tests against each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rheoid.infer.fluid import is_exact
from rheoid.infer.fluid.refitting import Refit
from rheoid.infer.ranking import weigh
from rheoid.simulate.fluid.modes import Modes
from rheoid.workflows.identification.agreement import Agreement


@dataclass(frozen=True, eq=False)
class Standings:
    """`weights` and `tied` go with `refits`, and `order` ranks them. `agreement` is the first's."""

    refits: Sequence[Refit]
    weights: list[float]
    tied: list[bool]
    order: list[int]
    agreement: Agreement

    @classmethod
    def of(cls, refits: Sequence[Refit]) -> "Standings":
        evidence = np.array([each.fit.log_evidence for each in refits])
        leader = refits[int(evidence.argmax())]
        agreement = Agreement.of(leader.fit.best, leader.targets)
        telling = [leader.targets.index(target) for target in agreement.telling]
        misfits = [[r.targets[i].misfit(Modes(r.fit.best)) for i in telling] for r in refits]
        # A banded stress is rough in the parameters, so its evidence cannot split close fits.
        exact = not leader.resolved and is_exact(leader.targets, Modes(leader.fit.best))
        weights, tied = weigh(evidence, np.array(misfits), exact)
        order = np.argsort(-weights, kind="stable")
        return cls(refits, weights.tolist(), tied.tolist(), order.tolist(), agreement)

    @property
    def leader(self) -> Refit:
        return self.refits[self.order[0]]

    @property
    def contenders(self) -> list[int]:
        """The first, and any that tie with it."""
        return [i for i in self.order if self.tied[i] or i == self.order[0]]
