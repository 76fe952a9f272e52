"""Figures 9 to 15: whether poor estimates still give the right stress in other flows."""

from collections.abc import Sequence

import numpy as np

from rheoid.infer.estimators.ranges import r_squared
from rheoid.results.estimator import PipkinPoint
from rheoid.results.reproduction import Cell, Figure, Section, Table
from rheoid.workflows.estimation.responses import chebyshev
from rheoid.workflows.reproduction.laos import plots
from rheoid.workflows.reproduction.laos.ptt import accuracy
from rheoid.workflows.reproduction.laos.trial import ROLIE_POLY, Trial
from rheoid.workflows.reproduction.parts import cells

ORDER = 9  # the first five coefficients of each kind
TRAINED = ROLIE_POLY.test
FASTER = PipkinPoint(deborah=0.5, weissenberg=100)
WEAK, STRONG = (PipkinPoint(flow="planar", deborah=1, weissenberg=wi) for wi in (3, 6))


def section(runs: Sequence[Trial]) -> Section:
    first = runs[0]
    misses = abs(first.estimates - first.values)[first.held, -1]
    worst = np.argsort(-misses)[:6].tolist()

    def coefficients(number: int, test: PipkinPoint) -> Figure:
        caption = f"Figure {number}. The first five coefficients in {_name(test)}"
        return Figure(caption=caption, plots=plots.coefficients(first, ORDER, test))

    def loops(number: int, test: PipkinPoint) -> Figure:
        caption = f"Figure {number}. The six worst estimates of β_CCR in {_name(test)}"
        return Figure(caption=caption, plots=plots.loops(first, worst, test))

    return Section(
        title="Rolie-Poly",
        text="At De 1 and Wi 50, with 200 trees of depth 20. The paper finds β_CCR poorly "
        "estimated, yet the stress well predicted in shear and in weak extension, and not always "
        "in extension at Wi 6. Each check simulates the estimates again, with the true β.",
        tables=[
            accuracy("R² of the Rolie-Poly parameters", [runs]),
            Table(
                caption="Stress from the estimates: R² of the first five coefficients of each "
                "kind, and the validation samples' RMS error over RMS stress",
                columns=["flow", "median R²", "lowest R²", "median error, %", "worst error, %"],
                rows=[_check(runs, test) for test in (TRAINED, FASTER, WEAK, STRONG)],
            ),
        ],
        figures=[
            Figure(
                caption="Figures 9 and 10. Estimated against true parameters",
                plots=plots.parameters(first, worst),
            ),
            coefficients(11, TRAINED),
            loops(12, TRAINED),
            coefficients(13, FASTER),
            coefficients(14, WEAK),
            loops(15, STRONG),
        ],
    )


def _name(test: PipkinPoint) -> str:
    flow = "shear" if test.flow == "shear" else "extension"
    return f"{flow} at De {test.deborah:g}, Wi {test.weissenberg:g}"


def _check(runs: Sequence[Trial], test: PipkinPoint) -> list[Cell | str]:
    fits, errors = [], []
    for run in runs:
        true, estimated = run.replay(test)
        r2 = r_squared(chebyshev(true, ORDER), chebyshev(estimated, ORDER))
        error = 100 * np.linalg.norm(estimated - true, axis=-1) / np.linalg.norm(true, axis=-1)
        fits.append([np.median(r2), r2.min()])
        errors.append([np.median(error), error.max()])
    return [_name(test), *cells(fits), *cells(errors, decimals=2)]
