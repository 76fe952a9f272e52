"""How the paper chooses the Chebyshev order, and the forests' depth and size."""

from collections.abc import Sequence

import numpy as np

from rheoid.infer.estimators.forest_training import grid_search
from rheoid.results.reproduction import Axis, Cell, Figure, Plot, Section, Table
from rheoid.workflows.estimation.responses import converged_order
from rheoid.workflows.reproduction.laos.printed import NAMES
from rheoid.workflows.reproduction.laos.trial import Trial
from rheoid.workflows.reproduction.parts import cells, series

DEPTHS = 6, 8, 10, 20
TOLERANCES = 1e-2, 1e-3, 1e-4, 1e-5


def order(trials: Sequence[Trial]) -> Section:
    rows: list[list[Cell | str]] = []
    curves = []
    for trial in trials:
        name = NAMES[trial.setting.model]
        orders = [converged_order(trial.stress, tolerance) for tolerance in TOLERANCES]
        rows.append([name, *cells([orders], decimals=0)])
        power = abs(np.fft.rfft(trial.stress[:, 0])[:, 1::2]) ** 2
        kept = np.arange(1, orders[-1] // 2 + 2)
        errors = [np.sqrt(power[:, count:].sum(1) / power.sum(1)).mean() for count in kept]
        curves.append(series(name, 2 * kept - 1, errors))
    error = Axis(title="Mean relative RMS error", log=True)
    plot = Plot(title="Truncation error", x=Axis(title="Order"), y=error, series=curves)
    return Section(
        title="Chebyshev order",
        text="Every cycle is rebuilt from its coefficients up to an order. The forests get the "
        "least order whose mean relative RMS error is under 0.0001.",
        tables=[
            Table(
                caption="The order that meets each error",
                columns=["model", *(np.format_float_positional(each) for each in TOLERANCES)],
                rows=rows,
            )
        ],
        figures=[Figure(caption="Convergence of the series", plots=[plot])],
    )


def grid(trials: Sequence[Trial], folds: int) -> Section:
    rows: list[list[Cell | str]] = []
    choices = []
    for trial in trials:
        setting, name = trial.setting, NAMES[trial.setting.model]
        trees = [setting.trees * quarters // 4 for quarters in (2, 3, 4)]
        found = grid_search(trial.features, trial.values, DEPTHS, trees, trial.seed, folds)
        means = found.r2.mean(-1).T
        rows += [[name, str(n), *cells([row])] for n, row in zip(trees, means, strict=True)]
        depth, count = found.best
        gain = means.max() - means[-1, DEPTHS.index(setting.depths[-1])]
        theirs = f"{gain:.4f} above the paper's {setting.trees} of depth {setting.depths[-1]}"
        choices.append(
            f"For {name} the best is {count} trees of depth {depth}, "
            f"{theirs if gain else 'as in the paper'}."
        )
    return Section(
        title="Grid search",
        text=f"{folds}-fold cross-validation on {trials[0].side}³ samples, with one seed. "
        + " ".join(choices),
        tables=[
            Table(
                caption="Cross-validated R², averaged over the three parameters",
                columns=["model", "trees", *(f"depth {depth}" for depth in DEPTHS)],
                rows=rows,
            )
        ],
    )
