"""The paper's three kinds of figure: parity of parameters, parity of coefficients, and loops."""

from collections.abc import Iterable, Sequence

import numpy as np

from rheoid.infer.estimators.ranges import r_squared
from rheoid.measurements import Array
from rheoid.results.estimator import PipkinPoint
from rheoid.results.reproduction import Axis, Plot, Series
from rheoid.workflows.estimation.paper import RANGES
from rheoid.workflows.estimation.responses import chebyshev
from rheoid.workflows.reproduction.laos.trial import Trial
from rheoid.workflows.reproduction.parts import series

BAND = 0.1


def parity(title: str, points: list[Series], log: bool = False, note: str = "") -> Plot:
    x, y = Axis(title="True", log=log), Axis(title="Estimated", log=log)
    return Plot(title=title, x=x, y=y, series=points, note=note, parity=BAND)


def parameters(trial: Trial, marked: Sequence[int] = ()) -> list[Plot]:
    parts: dict[str, slice | list[int]] = {"Training": trial.kept, "Validation": trial.held}
    if marked:
        parts["Worst six"] = list(marked)
    return [
        parity(
            f"{symbol}, {trial.side}³ samples",
            [
                series(name, trial.values[part, index], trial.estimates[part, index])
                for name, part in parts.items()
            ],
            limits.log,
            f"R² {trial.r2[index]:.4f} in training, {trial.r2[3 + index]:.4f} in validation",
        )
        for index, (symbol, limits) in enumerate(
            zip(trial.symbols, RANGES[trial.setting.model].values(), strict=True)
        )
    ]


def coefficients(trial: Trial, order: int, test: PipkinPoint | None = None) -> list[Plot]:
    """Each coefficient is divided by its largest true size, so that one plot shows them all."""
    both: Array = np.array([chebyshev(stress, order) for stress in trial.replay(test)])
    both /= abs(both[0]).max(0)
    plots = []
    for start, (letter, title) in enumerate({"e": "Elastic", "v": "Viscous"}.items()):
        true, estimated = both[..., start::2]
        points = [
            series(f"{letter}{2 * index + 1}", true[:, index], estimated[:, index])
            for index in range(true.shape[1])
        ]
        r2 = r_squared(true, estimated)
        note = f"R² from {r2.min():.4f} to {r2.max():.4f}"
        plots.append(parity(f"{title}, each over its largest size", points, note=note))
    return plots


def loops(trial: Trial, samples: Iterable[int], test: PipkinPoint | None = None) -> list[Plot]:
    """Viscous Lissajous curves of held-out samples."""
    both = np.array(trial.replay(test))[:, :, 0]
    closed = np.concatenate([both, both[..., :1]], axis=-1)
    rate = np.cos(np.linspace(0, 2 * np.pi, closed.shape[-1]))
    stress = "N₁" if test and test.flow == "planar" else "Stress"
    plots = []
    for number, sample in enumerate(samples, 1):
        rows = zip(trial.symbols, trial.values[sample], trial.estimates[sample], strict=True)
        _, *pairs = (f"{symbol} {true:.3g} → {found:.3g}" for symbol, true, found in rows)
        plots.append(
            Plot(
                title=f"{number}. β = {trial.values[sample, 0]:.2g}",
                note=", ".join(pairs),
                x=Axis(title="Rate / its amplitude"),
                y=Axis(title=f"{stress} / (η₀ × rate amplitude)"),
                series=[
                    series("True", rate, closed[0, sample], "line"),
                    series("Estimated", rate, closed[1, sample], "dashed"),
                ],
            )
        )
    return plots
