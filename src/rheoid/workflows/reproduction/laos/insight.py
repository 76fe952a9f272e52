"""What a forest tells beside its estimate: its trees' spread, and the features that it leans on."""

from collections.abc import Sequence

import numpy as np

from rheoid.infer.estimators.forest_training import importance
from rheoid.infer.posterior import INTERVAL
from rheoid.measurements import Array
from rheoid.results.reproduction import Axis, Figure, Plot, Section, Table
from rheoid.workflows.reproduction.laos.printed import NAMES
from rheoid.workflows.reproduction.laos.trial import Trial
from rheoid.workflows.reproduction.parts import cells, series


def section(models: Sequence[Sequence[Trial]]) -> Section:
    table = Table(
        caption="The trees' spread beside the error, on validation samples",
        columns=["model", "parameter", "RMS error", "RMS spread", "coverage, %"],
        rows=[
            [NAMES[runs[0].setting.model], symbol, *cells(row[:2].T), *cells(row[2:].T, decimals=0)]
            for runs in models
            for symbol, row in zip(
                runs[0].symbols, np.transpose([_spread(run) for run in runs]), strict=True
            )
        ],
    )
    return Section(
        title="Spread and importance",
        text="The spread is the standard deviation of the trees' votes. Nothing calibrates it, so "
        "its coverage is given: how often the central 90% of the votes holds the truth. A "
        "coefficient's importance is the validation R² lost when it is shuffled among samples.",
        tables=[table],
        figures=[
            Figure(
                caption="Permutation importance",
                plots=[plot for runs in models for plot in _importance(runs[0])],
            )
        ],
    )


def _spread(trial: Trial) -> list[Array]:
    votes, truth = trial.forests[-1].votes(trial.features[trial.held]), trial.values[trial.held]
    low, high = np.quantile(votes, INTERVAL, axis=-1)
    return [
        np.sqrt(np.mean((votes.mean(-1) - truth) ** 2, axis=0)),
        np.sqrt(votes.var(-1).mean(0)),
        100 * np.mean((low <= truth) & (truth <= high), axis=0),
    ]


def _importance(trial: Trial) -> list[Plot]:
    held, rng = trial.held, np.random.default_rng(trial.seed)
    lost = importance(trial.forests[-1], trial.features[held], trial.values[held], rng)
    orders = np.arange(1, trial.order + 1, 2)
    return [
        Plot(
            title=f"{symbol}, {NAMES[trial.setting.model]}",
            note=f"Most from {'ev'[row.argmax() % 2]}{orders[row.argmax() // 2]}",
            x=Axis(title="Order"),
            y=Axis(title="R² lost"),
            series=[series("Elastic", orders, row[::2]), series("Viscous", orders, row[1::2])],
        )
        for symbol, row in zip(trial.symbols, lost, strict=True)
    ]
