"""Say plainly what the ranking does and does not show."""

from collections.abc import Sequence

from rheoid.results import Ranked, Verdict
from rheoid.workflows.identification.agreement import ADEQUATE, POOR, Agreement, rate_range
from rheoid.workflows.options import listed


def judge(ranking: Sequence[Ranked], agreement: Agreement) -> Verdict:
    best, tied = ranking[0], [each.title for each in ranking if each.tied]
    fit = f"a median error of {best.nrmse:.1%}" if best.nrmse > 1e-3 else "an error under 0.1%"
    if failing := _failing(best, agreement, fit):
        return Verdict(kind="inadequate", message=failing)
    if not agreement.strong or (agreement.linear and not agreement.flowing):
        message = "The response is linear, so it gives the spectrum but cannot choose a model."
        return Verdict(kind="linear", message=f"{message} {_stronger_test(best, agreement)}")
    if tied:
        message = (
            f"{listed(tied)} tie: these tests cannot separate them. {best.title} comes first, "
            f"with {fit}.{_caveat(agreement)} Compare their predictions for your flow."
        )
        return Verdict(kind="tie", message=message)
    among = f"is the best of {len(ranking)} models" if ranking[1:] else "was the only model tried"
    message = f"{best.title} {among}, and fits with {fit}.{_caveat(agreement)}"
    return Verdict(kind="recommended", message=message)


def _failing(best: Ranked, agreement: Agreement, fit: str) -> str | None:
    if agreement.typical_misfit > ADEQUATE:
        return (
            f"No model is adequate. The nearest, {best.title}, misses a typical nonlinear test by "
            f"{agreement.typical_misfit:.0%}, and {ADEQUATE:.0%} is the most that is accepted. Do "
            "not use it for design. Look in the report for slip, banding, fracture or ageing in "
            "the tests, or try a model of your own."
        )
    if agreement.sweeps and all(agreement.misfits[sweep] > POOR for sweep in agreement.sweeps):
        return (
            f"No model fits all the data. {best.title} fits the nonlinear tests with {fit}, but "
            "only by missing the frequency sweep. Unless the sweep is of another sample or "
            "temperature, none of these models describes the material."
        )
    if 2 * sum(target.sound for target in agreement.telling) < len(agreement.telling):
        return (
            "Most of the waveforms that matter neither settle nor start from rest, so no fit to "
            "them can be trusted. Record more cycles, or export each test from its start."
        )
    return None


def _stronger_test(best: Ranked, agreement: Agreement) -> str:
    found = [target.oscillation for target in agreement.misfits if target.oscillation]
    if max((each.strain_amplitude for each in found), default=0) > 2.9:
        return (
            "Repeat the test at a higher frequency or a larger amplitude. If it stays linear, "
            "the spectrum is all that shear can tell."
        )
    wanted = 3 / max(best.modes, key=lambda m: m.modulus * m.relaxation_time).relaxation_time
    rate = f", at a peak shear rate above {wanted:.2g} 1/s" * bool(agreement.sweeps)
    return f"Repeat the test at a larger amplitude: a strain of 300% or more{rate}."


def _caveat(agreement: Agreement) -> str:
    flagged = [target for target in agreement.flagged if target.nonlinear]
    if not flagged:
        return ""
    count = f" It misses {len(flagged)} of {sum(t.nonlinear for t in agreement.misfits)} tests"
    if all(t.flow == "shear" and rate_range(t)[0] > agreement.rates[1] for t in flagged):
        return f"{count}, the fastest, so trust it only up to {agreement.rates[1]:.2g} 1/s."
    return f"{count}."
