"""Group waveforms into amplitude sweeps, and say what each sweep shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import isclose

from rheoid.infer.rounding import rounded
from rheoid.results.digits import celsius
from rheoid.results.laos import MEASURES, Analysis, Measure, Sweep
from rheoid.signals.waveform.harmonics import SIGNIFICANCE
from rheoid.workflows.conditions import SAME_TEMPERATURE, same_temperature

SAME = 0.02  # of two frequencies or amplitudes
NOTABLE = 0.01  # in I3/I1, or in a ratio such as S

# A ratio, its denominator, and what it means when it is positive and when it is negative.
TRENDS = [
    ("stiffening_ratio", "large_strain_modulus", "strain stiffening", "strain softening"),
    ("thickening_ratio", "large_rate_viscosity", "shear thickening", "shear thinning"),
    ("softening_ratio", "large_stress_compliance", "stress softening", "stress stiffening"),
    ("thinning_ratio", "large_stress_fluidity", "stress thinning", "stress thickening"),
]


def find_sweeps(analyses: Sequence[Analysis], files: Sequence[str]) -> list[Sweep]:
    """A file of several waveforms keeps its own sweeps. Files of one waveform each are pooled."""
    counts = Counter(files)
    groups: list[tuple[str, list[int]]] = []
    for index, (analysis, file) in enumerate(zip(analyses, files, strict=True)):
        origin = file if counts[file] > 1 else ""
        for source, members in groups:
            if source == origin and all(_same_sweep(analysis, analyses[i]) for i in members):
                members.append(index)
                break
        else:
            groups.append((origin, [index]))
    groups.sort(key=lambda group: rounded(analyses[group[1][0]].angular_frequency, 3))
    several_files = len({origin for origin, _ in groups}) > 1
    temperatures = [each.temperature for each in analyses if each.temperature] or [0]
    several_temperatures = max(temperatures) - min(temperatures) > SAME_TEMPERATURE
    sweeps, seen = [], Counter[str]()
    for origin, members in groups:
        members.sort(key=lambda i: analyses[i].amplitude)
        first = analyses[members[0]]
        name = f"{rounded(first.angular_frequency, 3):g} rad/s"
        if several_temperatures and first.temperature:
            name += f", {celsius(first.temperature)}"
        name += ", stress control" * (first.control == "stress")
        name += f", {origin}" if several_files and origin else ""
        seen[name] += 1
        sweep = Sweep(
            name=name + f", run {seen[name]}" * (seen[name] > 1),
            angular_frequency=first.angular_frequency,
            control=first.control,
            waveforms=members,
            findings=list(_findings([analyses[i] for i in members])),
        )
        sweeps.append(sweep)
    return sweeps


def _same_sweep(one: Analysis, other: Analysis) -> bool:
    """An amplitude that comes again belongs to another run."""
    return (
        one.control == other.control
        and same_temperature(one.temperature, other.temperature)
        and isclose(one.angular_frequency, other.angular_frequency, rel_tol=SAME)
        and not isclose(one.amplitude, other.amplitude, rel_tol=SAME)
    )


def _findings(sweep: Sequence[Analysis]) -> Iterator[str]:
    clear = [each for each in sweep if not {"noise", "negative_loss"} & set(each.codes)]
    if not clear:
        yield "No waveform is sound enough for a finding."
        return
    largest = clear[-1]
    if not _distorted(largest):
        yield f"At {_at(largest)}, no third harmonic above 1% stands out of the noise."
    else:
        onset = max((i + 1 for i, each in enumerate(clear) if not _distorted(each)), default=0)
        if onset:
            yield f"I₃/I₁ is measured above 1% from {_at(clear[onset])} on."
        yield _trends(largest)
    sides = [(each, side) for each in clear if (side := _liquid(each))]
    for (before, was), (after, now) in pairwise(sides):
        if was < now:
            yield f"G″₁ overtakes G′₁ between {_at(before)} and {_at(after)}."


def _distorted(analysis: Analysis) -> bool:
    return analysis.nonlinear and analysis.measures["third_harmonic_ratio"].value > NOTABLE


def _liquid(analysis: Analysis) -> int:
    storage, loss = (analysis.measures[key] for key in ("storage_modulus", "loss_modulus"))
    return _sign(
        Measure(value=loss.value - storage.value, error=abs(loss.error + 1j * storage.error))
    )


def _sign(measure: Measure) -> int:
    """Zero, unless the noise leaves no doubt."""
    margin = SIGNIFICANCE * measure.error
    return (measure.value > margin) - (measure.value < -margin)


def _trends(analysis: Analysis) -> str:
    measures = analysis.measures
    parts = [f"I₃/I₁ is {measures['third_harmonic_ratio'].value:.1%}"]
    # These faults bias the ratios by more than their errors show, and can reverse their signs.
    biased = {"impure_drive", "truncated", "inertia"} & set(analysis.codes)
    for key, denominator, *words in [] if biased else TRENDS:
        ratio = measures.get(key)
        # Over a negative denominator, a ratio's sign would say the opposite.
        if (
            ratio
            and _sign(ratio)
            and abs(ratio.value) > NOTABLE
            and _sign(measures[denominator]) > 0
        ):
            meaning = words[ratio.value < 0]
            parts.append(f"{meaning} within the cycle ({MEASURES[key].symbol} = {ratio.value:.2g})")
    doubts = ", ".join(code.replace("_", " ") for code in analysis.codes)
    return f"At {_at(analysis)}, {'; '.join(parts)}." + f" Flagged: {doubts}." * bool(doubts)


def _at(analysis: Analysis) -> str:
    scale, unit = (100, "% strain") if analysis.control == "strain" else (1, " Pa")
    return f"{rounded(scale * analysis.amplitude, 3):g}{unit}"
