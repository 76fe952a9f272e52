"""Tables 1 to 3 and Figures 3 to 8."""

from collections.abc import Sequence

import numpy as np

from rheoid.infer.estimators.forest_training import scores
from rheoid.results.reproduction import Figure, Plot, Section, Table
from rheoid.workflows.reproduction.laos import plots
from rheoid.workflows.reproduction.laos.printed import DEPTHS, R2, R2_BY_DEPTH, TREES
from rheoid.workflows.reproduction.laos.trial import Trial
from rheoid.workflows.reproduction.parts import cells, series


def accuracy(caption: str, sizes: Sequence[Sequence[Trial]]) -> Table:
    """A row for each number of samples, from its trials with every seed."""
    symbols = sizes[0][0].symbols
    return Table(
        caption=caption,
        columns=[
            "samples",
            *(f"{s} {part}" for part in ("training", "validation") for s in symbols),
        ],
        rows=[
            [
                f"{runs[0].side}³",
                *cells([run.r2 for run in runs], R2.get((runs[0].setting.model, runs[0].side))),
            ]
            for runs in sizes
        ],
    )


def linear(sizes: Sequence[Sequence[Trial]]) -> Section:
    largest = sizes[-1][0]
    return Section(
        title="Linear PTT",
        text="At De 1 and Wi 10, with 100 trees of depth 10 for each parameter. Nine tenths of the "
        "samples train the forests and a tenth validate them, so the smallest sets scatter widely. "
        "Grey bands are ±10%. R² is of the values and not their logarithms, so it hides what the "
        "logarithmic axes show: the smallest β are not resolved.",
        tables=[accuracy("Table 1. R² of the linear PTT parameters", sizes)],
        figures=[
            Figure(
                caption="Figure 3. Estimated against true parameters",
                plots=[plot for runs in sizes for plot in plots.parameters(runs[0])],
            ),
            Figure(
                caption="Figure 4. Six random validation samples, simulated again with the true β",
                plots=plots.loops(largest, range(6)),
            ),
            Figure(
                caption="Figure 5. Chebyshev coefficients of all validation samples",
                plots=plots.coefficients(largest, largest.order),
            ),
        ],
    )


def exponential(runs: Sequence[Trial]) -> Section:
    first = runs[0]
    return Section(
        title="Exponential PTT",
        text="The same test and forests, and then shallower and smaller ones.",
        tables=[accuracy("Table 2. R² of the exponential PTT parameters", [runs]), _sizes(runs)],
        figures=[
            Figure(
                caption="Figure 6. Estimated against true parameters", plots=plots.parameters(first)
            ),
            Figure(
                caption="Figure 7. Chebyshev coefficients of all validation samples",
                plots=plots.coefficients(first, first.order),
            ),
            Figure(
                caption="Figure 8. Validation samples, by depth and number of trees",
                plots=[_size(first, index, row) for index in (1, 2) for row in range(len(DEPTHS))],
            ),
        ],
    )


def _sizes(runs: Sequence[Trial]) -> Table:
    r2 = np.array([scores(r.forests, TREES, r.features[r.held], r.values[r.held]) for r in runs])
    by_depth = r2[..., 1:].transpose(1, 0, 3, 2).reshape(len(DEPTHS), len(runs), -1)
    return Table(
        caption="Table 3. Validation R² by depth and number of trees",
        columns=["depth", *(f"{s}, {n} trees" for s in runs[0].symbols[1:] for n in TREES)],
        rows=[
            [str(depth), *cells(row, R2_BY_DEPTH.get((runs[0].side, depth)))]
            for depth, row in zip(DEPTHS, by_depth, strict=True)
        ],
    )


def _size(trial: Trial, index: int, row: int) -> Plot:
    votes = trial.forests[row].votes(trial.features[trial.held])[:, index]
    truth = trial.values[trial.held, index]
    points = [series(f"{count} trees", truth, votes[:, :count].mean(-1)) for count in TREES]
    return plots.parity(f"{trial.symbols[index]}, depth {DEPTHS[row]}", points)
