"""Figures of one waveform. Each holds them all, and the page's selector chooses."""

from collections.abc import Callable, Iterable

from rheoid.report.figures import (
    BLUE,
    GREY,
    VERMILION,
    Column,
    Spec,
    axis,
    figure,
    line,
    only_for,
    points,
)
from rheoid.report.laos.pipkin import LOOPS
from rheoid.results.laos import Analysis, Laos

PALE, GREEN = "#aab2bb", "#009e73"
TITLES = {"strain": "Strain (%)", "shear_rate": "Shear rate (s⁻¹)", "stress": "Stress (Pa)"}
FAINTEST = 1e-9  # of the fundamental: below it lies only rounding


def lissajous(result: Laos, view: str) -> Spec:
    def traces(analysis: Analysis) -> Iterable[Spec]:
        (x, y), (part_x, part_y) = LOOPS[view, analysis.control]
        measured, cycle = analysis.measured, analysis.cycle
        part = (part_y if analysis.control == "strain" else part_x).replace("_", " ").capitalize()
        yield points("Measured", _shown(x, measured[x]), measured[y], PALE, 4)
        yield line("Odd harmonics", _shown(x, cycle[x]), cycle[y], BLUE)
        yield line(part, _shown(x, cycle[part_x]), cycle[part_y])

    across = TITLES[LOOPS[view, "strain"][0][0]]
    return _each(result, traces, axis(across), axis(TITLES["stress"]))


def spectrum(result: Laos) -> Spec:
    def traces(analysis: Analysis) -> Iterable[Spec]:
        table = {
            key: [max(value or 0, FAINTEST) for value in analysis.harmonics[key]]
            for key in ("strain_intensity", "stress_intensity", "noise_floor")
        }
        drive = analysis.control
        response = "stress" if drive == "strain" else "strain"
        sizes = table[f"{response}_intensity"]
        n, used = range(1, len(sizes) + 1), analysis.order + 1
        yield line("Noise floor", n, table["noise_floor"], GREY, "dot")
        yield points(drive.capitalize(), n[1:], table[f"{drive}_intensity"][1:], PALE, 4, "x")
        yield points(f"{response.capitalize()}, used", n[:used:2], sizes[:used:2], BLUE, 7)
        yield points("unused", n[used::2], sizes[used::2], BLUE, 6, "circle-open")
        yield points("even", n[1::2], sizes[1::2], VERMILION, 5, "square-open")

    return _each(result, traces, axis("Harmonic n"), axis("Iₙ/I₁", log=True))


def cole_cole(result: Laos) -> Spec:
    def traces(analysis: Analysis) -> Iterable[Spec]:
        x, y = (analysis.cycle[f"transient_{key}_modulus"] for key in ("storage", "loss"))
        first = ([analysis.measures[f"{key}_modulus"].value] for key in ("storage", "loss"))
        peak = len(x) // 4
        yield line("Transient", x, y, BLUE)
        yield points(f"Zero {analysis.control}", x[:1], y[:1], GREEN, 8)
        yield points(f"Peak {analysis.control}", [x[peak]], [y[peak]], VERMILION, 8, "square")
        yield points("G′₁, G″₁", next(first), next(first), GREY, 9, "cross")

    return _each(result, traces, axis("G′ₜ (Pa)"), axis("G″ₜ (Pa)"))


def _each(result: Laos, traces: Callable[[Analysis], Iterable[Spec]], x: Spec, y: Spec) -> Spec:
    drawn = [
        only_for(i, trace) for i, each in enumerate(result.waveforms) for trace in traces(each)
    ]
    return figure(x, y, drawn)


def _shown(key: str, values: Column) -> Column:
    return [value and 100 * value for value in values] if key == "strain" else values
