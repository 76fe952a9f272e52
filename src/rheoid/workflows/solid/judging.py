"""Judge a fitted law, and put it and the curves into their stored shapes."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rheoid.infer.series import thinned
from rheoid.infer.solid.curves import Curves, measured
from rheoid.measurements import Array, Note, Stretch
from rheoid.models.solids.catalogue import LAWS
from rheoid.models.solids.law import Solid
from rheoid.results.solid import Coverage, SolidMaterial
from rheoid.results.solid_fit import Curve, CurveFit, RankedLaw, Rows, Stability
from rheoid.simulate.solid.stability import try_to_break
from rheoid.workflows.solid.scoring import errors, mean_of, predicted

ADEQUATE = 0.15  # the mean relative error on held-out tests
POOR, MISSED = 0.3, 0.5  # that of one test: worth a warning, and too much for one trained on
SHOWN = 80  # points of a curve
TRIALS = 1000


def judged(
    name: str,
    fits: Sequence[dict[str, Any]],
    curves: Curves,
    places: Sequence[int | None],
    coverage: Coverage,
    density: float | None,
    seed: int,
) -> RankedLaw:
    law, tests = LAWS[name], curves.tests
    whole, *partial = (Solid(law, fit[name]) for fit in fits)
    unseen: dict[int, Array] = {}
    for fold, solid in enumerate(partial):
        rows = [index for index, place in enumerate(places) if place == fold]
        unseen |= zip(rows, predicted(solid, Curves([tests[row] for row in rows])), strict=True)
    each = [
        CurveFit(
            fitted=errors(test, model),
            held_out=errors(test, unseen[index]) if index in unseen else None,
            fitted_stress=_rows(test, model),
            held_out_stress=_rows(test, unseen[index]) if index in unseen else [],
        )
        for index, (test, model) in enumerate(zip(tests, predicted(whole, curves), strict=True))
    ]
    held_out = mean_of([fit.held_out for fit in each if fit.held_out])
    stability = Stability(**try_to_break(whole, tests, TRIALS, seed)._asdict())
    verdict = f"The {law.title} law predicts held-out tests within {held_out.mre:.1%} on average"
    fitted, (worst, where) = (
        mean_of([f.fitted for f in each]),
        max((fit.fitted.mre, test.name) for fit, test in zip(each, tests, strict=True)),
    )
    fault = ""
    if held_out.mre > ADEQUATE:
        fault = f", and {ADEQUATE:.0%} is the most that is accepted. Do not use it for design."
    elif worst > MISSED or fitted.mre > ADEQUATE:
        fault = (
            f", but it misses its own curves by {fitted.mre:.0%}, and {where} by {worst:.0%}. "
            "Check that curve and its units before using the law."
        )
    elif not stability.sound:
        fault = ", but it fails some trials of stability. Do not use it in a solver."
    verdict += fault or ", and it passed every trial of stability."
    material: dict[str, Any] = {"law": name, "constants": whole.constants, "density": density}
    material |= {"coverage": coverage, "adequate": not fault, "verdict": verdict}
    return RankedLaw(
        law=name,
        title=law.title,
        held_out=held_out,
        fitted=fitted,
        stability=stability,
        curves=each,
        material=SolidMaterial.model_validate(material),
    )


def cautions(best: RankedLaw, tests: Sequence[Stretch], coverage: Coverage) -> Iterator[Note]:
    pairs = zip(best.curves, tests, strict=True)
    poor = sorted(((fit.held_out or fit.fitted).mre, test.name) for fit, test in pairs)
    for error, name in [each for each in poor if each[0] > POOR][:-6:-1]:
        message = "Either nothing else in the data is like it, or it disagrees with the rest."
        yield Note("poor_curve", f"{name} is missed by {error:.0%}. {message}")
    unknown = {
        "temperature": np.ptp(coverage.temperature) < 2,
        "rate": coverage.rate[1] < 1.5 * coverage.rate[0],
        "the mode of stretching": np.ptp(coverage.biaxiality) < 0.2,
        "unloading": not coverage.unloading,
    }
    if missing := [name for name, lacking in unknown.items() if lacking]:
        message = f"The curves do not show the effect of {' or '.join(missing)}"
        yield Note("not_covered", f"{message}, so there the law only guesses.")
    if best.stability.unbounded:
        share = best.stability.unbounded / best.stability.paths
        yield Note("flows", f"Under {share:.0%} of the trial loads the law flows without bound.")


def _shown(test: Stretch) -> np.ndarray:
    return np.union1d(thinned(len(test.time), SHOWN), test.stretch_1.argmax())


def _rows(test: Stretch, stress: Array) -> Rows:
    known = np.where(np.isnan(measured(test)), np.nan, stress)[_shown(test)].tolist()
    return [(first, None if math.isnan(second) else second) for first, second in known]


def described(test: Stretch, fold: int | None) -> Curve:
    return Curve(
        name=test.name,
        temperature=test.temperature or 0,
        rate=Coverage.of([test]).rate[0],
        fold=fold,
        stretch=test.stretch_1[_shown(test)].tolist(),
        stress=_rows(test, measured(test)),
    )
