"""Which tests may be recommended: those within the instrument's limits, and unlike a bad one."""

from collections.abc import Iterable, Mapping

import numpy as np

from rheoid.infer.fluid import Target
from rheoid.infer.fluid.candidates import flow_curves, startups, waveforms
from rheoid.infer.fluid.plans import Flow, Plan
from rheoid.infer.rounding import rounded
from rheoid.results import Limits
from rheoid.workflows.identification.agreement import Agreement, rate_range

SUPPOSED_RATE = 10.0  # 1/s, of an extension fixture that the user has not said they have
MARGIN = 2.0  # in rate and strain, from a test that the fit misses


def limits_for(stated: Mapping[str, float], agreement: Agreement) -> Limits:
    """The stated limits, or else the defaults, widened to the tests that were fitted well."""
    limits = Limits().model_dump()

    def widen(name: str, value: float) -> None:
        further = min if name.startswith("min") else max
        limits[name] = further(limits[name] or 0, rounded(value, 2))

    for target in _trusted(agreement):
        shear = target.flow == "shear"
        widen("max_rate" if shear else f"max_{target.flow}_rate", rate_range(target)[1])
        widen("max_stress" if shear else "max_tensile_stress", abs(target.shown["stress"]).max())
        if shear and (found := target.oscillation):
            widen("max_strain", found.strain_amplitude)
            widen("min_frequency", found.angular_frequency)
            widen("max_frequency", found.angular_frequency)
    # A default gives way to what is stated.
    limits["min_frequency"] = min(limits["min_frequency"], stated.get("max_frequency", np.inf))
    limits["max_frequency"] = max(limits["max_frequency"], stated.get("min_frequency", 0))
    return Limits(**(limits | dict(stated)))


def fixture_rate(flow: Flow, limits: Limits) -> float | None:
    """The highest rate in a flow, or None if the instrument cannot make it."""
    return getattr(limits, "max_rate" if flow == "shear" else f"max_{flow}_rate")


def admissible(flow: Flow, limits: Limits, agreement: Agreement) -> list[Plan]:
    """The candidates in one flow. Their stress is yet to be checked."""
    fluid, band = agreement.fluid, (limits.min_frequency, limits.max_frequency)
    failed = [each for each in agreement.flagged if each.nonlinear and each.flow == flow]
    proven = max((rate_range(t)[1] for t in _trusted(agreement) if t.flow == flow), default=0)
    rate = fixture_rate(flow, limits) or SUPPOSED_RATE
    # Where a test failed above all the rates that fit, the rate itself may be why.
    for each in failed:
        if (failing := rate_range(each)[1]) > proven:
            rate = min(rate, proven or failing / (2 * MARGIN))
    plans: Iterable[Plan]
    match flow:
        case "shear":
            plans = [
                *waveforms(fluid, flow, rate, limits.max_strain, band),
                *startups(fluid, flow, rate, limits.max_strain),
                *flow_curves(fluid, rate),
            ]
        case "planar":
            plans = waveforms(fluid, flow, rate, limits.max_hencky_strain / 2, band)
        case "uniaxial":
            plans = startups(fluid, flow, rate, limits.max_hencky_strain)
    return [
        plan
        for plan in dict.fromkeys(plans)
        if plan.duration <= limits.max_duration and not any(_like(plan, each) for each in failed)
    ]


def _trusted(agreement: Agreement) -> list[Target]:
    return [each for each in agreement.misfits if each.nonlinear and each not in agreement.flagged]


def _like(plan: Plan, failed: Target) -> bool:
    """Whether the plan is nearly as severe as the failed test, or more so."""
    strain = abs(failed.shown["strain"]).max() if "strain" in failed.shown else 0
    return bool(MARGIN * plan.rate >= rate_range(failed)[1] and MARGIN * plan.strain >= strain)
