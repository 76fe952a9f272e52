"""The paper's choice of model: simulate each model's estimate, and keep the closest."""

from collections.abc import Sequence

import numpy as np

from rheoid.results.reproduction import Cell, Section, Table
from rheoid.workflows.reproduction.laos.printed import NAMES
from rheoid.workflows.reproduction.laos.trial import Trial
from rheoid.workflows.reproduction.parts import cells

SAMPLES = 500


def section(trials: Sequence[Trial]) -> Section:
    """The trials share one test."""
    names = [NAMES[trial.setting.model] for trial in trials]
    rng = np.random.default_rng([trials[0].seed, 1])  # not the stream that drew the training
    rows: list[list[Cell | str]] = []
    for name, source in zip(names, trials, strict=True):
        stress = source.simulate(source.ranges.latin_hypercube(SAMPLES, rng))
        errors = [
            np.linalg.norm(trial.simulate(trial.estimate(stress)) - stress, axis=(1, 2))
            for trial in trials
        ]
        chosen = np.bincount(np.nanargmin(errors, axis=0), minlength=len(trials))
        rows.append([name, *cells([100 * chosen / SAMPLES], decimals=1)])
    test = trials[0].setting.test
    return Section(
        title="Model choice",
        text=f"{SAMPLES} new samples of each model are tested at De {test.deborah:g} and Wi "
        f"{test.weissenberg:g}, where Rolie-Poly's forests are trained again. Each model's "
        "estimate, β included, is simulated, and the least RMS error wins. One seed.",
        tables=[
            Table(
                caption="How often each model is chosen, %",
                columns=["true model", *names],
                rows=rows,
            )
        ],
    )
