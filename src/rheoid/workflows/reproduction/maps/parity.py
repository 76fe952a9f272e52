"""Figures 6 and 10 to 12: the networks on simulated tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rheoid.infer.glass import networks
from rheoid.infer.glass.networks import Effort, Tones
from rheoid.measurements import Array
from rheoid.results.reproduction import Axis, Cell, Figure, Plot, Section, Table
from rheoid.workflows.options import Progress
from rheoid.workflows.reproduction.parts import cells, series

FIGURES = {
    6: Tones("stress", (5, 6, 9)),
    10: Tones("strain", (5, 6, 9)),
    11: Tones("stress", (1, 4, 16)),
    12: Tones("strain", (1, 4, 16)),
}
NETWORKS = {"MAPS": (22, networks.MAPS_LAYERS), "Linear": (3, networks.LINEAR_LAYERS)}
LABELS = "ln k", "ln f", "x", "c", "d"


@dataclass(frozen=True, eq=False)
class Trial:
    """Held-out glasses: truth[sample, parameter] and estimates[network, sample, parameter]."""

    truth: Array
    estimates: Array

    @property
    def rmse(self) -> Array:
        return np.sqrt(np.mean((self.estimates - self.truth) ** 2, axis=1))


def trial(test: Tones, seed: int, effort: Effort) -> Trial:
    rng, kept = np.random.default_rng(seed), effort.samples
    glass, truth = networks.draw(kept + kept // 9, rng)
    features = networks.logs_and_signs(test(glass), rng)
    estimates = []
    for channels, layers in NETWORKS.values():
        seen = features[:, :channels].reshape(len(truth), -1)
        network = networks.invert(seen[:kept], truth[:kept], layers, rng, effort.epochs)
        estimates.append(network(seen[kept:]))
    return Trial(truth[kept:], np.array(estimates))


def trials(seeds: Sequence[int], effort: Effort, progress: Progress) -> dict[int, list[Trial]]:
    found: dict[int, list[Trial]] = {number: [] for number in FIGURES}
    for number, test in FIGURES.items():
        for seed in seeds:
            progress(f"Training the networks of Figure {number}, seed {seed}")
            found[number].append(trial(test, seed, effort))
    return found


def section(found: dict[int, list[Trial]], effort: Effort) -> Section:
    rows: list[list[Cell | str]] = [
        [f"{number}: {_name(number)}", network, *cells([run.rmse[row] for run in runs], None, 2)]
        for number, runs in found.items()
        for row, network in enumerate(NETWORKS)
    ]
    return Section(
        title="Networks",
        text=(
            f"Each network learns from {effort.samples} simulated glasses with 10% noise, and is "
            f"tested on {effort.samples // 9} others. The linear one sees the 3 input tones, and "
            "the MAPS one also the 19 third-order values. Guessing the middle of each range gives "
            "errors of 3.99, 2.66, 1.44, 2.89 and 0.29. The paper prints no errors."
        ),
        tables=[
            Table(
                caption="RMS error of each parameter",
                columns=["figure", "network", *LABELS],
                rows=rows,
            )
        ],
        figures=[_figure(number, runs[0]) for number, runs in found.items()],
    )


def _figure(number: int, run: Trial) -> Figure:
    plots = [
        Plot(
            title=label,
            x=Axis(title=f"true {label}"),
            y=Axis(title=f"estimated {label}"),
            parity=0,
            series=[
                series(name, run.truth[:, column], run.estimates[row, :, column], group=row)
                for row, name in enumerate(NETWORKS)
            ][::-1],  # the tighter cloud on top
        )
        for column, label in enumerate(LABELS)
    ]
    return Figure(caption=f"Figure {number}. Parity under {_name(number)}", plots=plots)


def _name(number: int) -> str:
    test = FIGURES[number]
    return f"{test.control} control, tones {', '.join(map(str, test.tones))}"
