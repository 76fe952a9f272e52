"""Train one law, and judge it on the test curves and in the held-out blows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rheoid.infer.solid.curves import Curves
from rheoid.infer.solid.hybrid import fit_hybrid
from rheoid.infer.solid.learned import fit_learned
from rheoid.measurements import Array, Stretch
from rheoid.simulate.blow.inflating import History
from rheoid.workflows.reproduction.pet.blows import HELD_OUT, Blow, blown
from rheoid.workflows.solid.scoring import errors, predicted

FITS = {"hybrid": fit_hybrid, "default": fit_learned}

Database = dict[Blow, list[Stretch]]


class Trial(NamedTuple):
    """Each blow's `tests`, with the law's `stresses` and mean relative `errors`, in percent."""

    tests: Database
    stresses: dict[Blow, list[Array]]
    errors: dict[Blow, Array]
    blows: dict[Blow, History]


def split(database: Database, seed: int) -> tuple[list[Stretch], Database]:
    """The training curves, and each blow's test curves: lower, upper and six in 85 by chance."""
    rng, tests = np.random.default_rng(seed), {}
    for blow, curves in database.items():
        some = rng.choice(len(curves) - 2, round(len(curves) * 6 / 85), replace=False) + 1
        tests[blow] = curves if blow in HELD_OUT else [curves[row] for row in (0, -1, *some)]
    return [c for blow, curves in database.items() for c in curves if c not in tests[blow]], tests


def trial(law: str, training: Sequence[Stretch], tests: Database, seed: int, quick: bool) -> Trial:
    solid = FITS[law](training, seed)
    stresses = {blow: predicted(solid, Curves(curves)) for blow, curves in tests.items()}
    misses = {
        blow: np.array([100 * each.mre for each in map(errors, curves, stresses[blow])])
        for blow, curves in tests.items()
    }
    return Trial(tests, stresses, misses, {blow: blown(solid, blow, quick) for blow in HELD_OUT})
