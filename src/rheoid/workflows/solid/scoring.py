"""Train a law, and measure it against curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rheoid.infer.solid.buckley import fit_buckley
from rheoid.infer.solid.curves import Curves, measured
from rheoid.infer.solid.hybrid import fit_hybrid
from rheoid.infer.solid.learned import fit_learned
from rheoid.measurements import Array, Stretch
from rheoid.models.solids.law import Solid
from rheoid.results.solid_fit import Errors

TOE = 0.1  # of stretch: there a relative error mostly measures slack in the grips
SMALL = 0.03  # of a curve's peak stress: near zero, as after unloading, ratios mean nothing
WORST = 1e3  # times the peak stress, standing in for a stress that is not finite


def trained(laws: Sequence[str], tests: Sequence[Stretch], seed: int) -> dict[str, Any]:
    """Each law's named constants."""
    solids = {}
    if {"buckley", "hybrid"} & set(laws):
        solids["buckley"] = fit_buckley(tests, seed)
    if "hybrid" in laws:
        solids["hybrid"] = fit_hybrid(tests, seed, solids["buckley"])
    if "learned" in laws:
        solids["learned"] = fit_learned(tests, seed)
    return {law: dict(solids[law].constants) for law in laws}


def predicted(solid: Solid, curves: Curves) -> list[Array]:
    stresses = curves.stresses(solid.law, solid.packed)
    limits = (WORST * abs(test.stress_1).max() for test in curves.tests)
    return [
        np.nan_to_num(s, nan=most).clip(-most, most)
        for s, most in zip(stresses, limits, strict=True)
    ]


def errors(test: Stretch, model: Array) -> Errors:
    data, stretches = measured(test), np.c_[test.stretch_1, test.stretch_2]
    strain = abs(stretches - 1).max(1, keepdims=True)
    counted = (strain > min(TOE, strain.max() / 3)) & (
        abs(data) > SMALL * np.fmax.reduce(abs(data))
    )
    misses = model - data
    return Errors(
        mre=np.mean(abs(misses[counted] / data[counted])),
        mse=float(np.nanmean(misses**2)),
        nominal_rmse=np.sqrt(np.nanmean((misses / stretches) ** 2)),
    )


def mean_of(several: Sequence[Errors]) -> Errors:
    return Errors(
        **{n: np.mean([getattr(each, n) for each in several]) for n in Errors.model_fields}
    )
