"""Figures of the measures against amplitude."""

from collections.abc import Iterator, Sequence

from rheoid.report.figures import (
    BLUE,
    GREY,
    SYMBOLS,
    VERMILION,
    Spec,
    axis,
    error_bars,
    figure,
    line,
    points,
    spans_decades,
)
from rheoid.report.laos import labels as label
from rheoid.results.laos import MEASURES, Analysis, Laos, Sweep

MOST_LOOPS = 8  # in one Cole-Cole plot
SHADES = "#fca50a", "#f37819", "#dd513a", "#bc3754", "#932667", "#6a176e", "#420a68", "#160b39"

_MODULI = "First-harmonic moduli", ("storage_modulus", "loss_modulus")
_THIRD = "Third harmonic", ("third_harmonic_ratio",)
_ENERGY = "Energy dissipated in a cycle", ("dissipated_energy",)
PANELS = {
    "strain": [
        _MODULI,
        ("Elastic moduli", ("minimum_strain_modulus", "large_strain_modulus")),
        ("Dynamic viscosities", ("minimum_rate_viscosity", "large_rate_viscosity")),
        ("Stiffening and thickening", ("stiffening_ratio", "thickening_ratio")),
        _THIRD,
        ("Q = (I₃/I₁) / γ₀²", ("q",)),
        _ENERGY,
    ],
    "stress": [
        _MODULI,
        ("Compliances", ("minimum_stress_compliance", "large_stress_compliance")),
        ("Fluidities", ("minimum_stress_fluidity", "large_stress_fluidity")),
        ("Softening and thinning", ("softening_ratio", "thinning_ratio")),
        _THIRD,
        _ENERGY,
    ],
}


def panels(result: Laos, sweep: Sweep) -> Iterator[tuple[str, Spec]]:
    """Beyond the first harmonic, waveforms whose third is lost in noise would show only noise."""
    analyses = [result.waveforms[index] for index in sweep.waveforms]
    nonlinear = [each for each in analyses if each.nonlinear]
    for title, keys in PANELS[sweep.control]:
        if shown := analyses if (title, keys) in (_MODULI, _ENERGY) else nonlinear:
            yield title, _against_amplitude(shown, keys)
    if nonlinear:
        yield "Transient moduli (Cole–Cole)", _cole_cole(nonlinear)


def _against_amplitude(analyses: Sequence[Analysis], keys: Sequence[str]) -> Spec:
    across = f"{analyses[0].control}_amplitude"
    values = [each.measures[key].value for each in analyses for key in keys if key in each.measures]
    signed = keys[0].endswith("ing_ratio")
    positive = [value for value in values if value > 0]
    # A few values that noise has made negative must not cost the rest their logarithmic axis.
    log = not signed and len(positive) > 0.8 * len(values) and spans_decades(positive, 1)
    traces = []
    for key, colour, symbol in zip(keys, (BLUE, VERMILION), SYMBOLS, strict=False):
        held = [each for each in analyses if key in each.measures]
        x = [label.scale(across) * each.amplitude for each in held]
        measures = [each.measures[key] for each in held]
        y = [measure.value for measure in measures]
        # A bar that reached zero would stretch a logarithmic axis without end.
        lows = [
            max(m.value - m.error, m.value / 10) if log else m.value - m.error for m in measures
        ]
        ends = [(low, m.value + m.error) for low, m in zip(lows, measures, strict=True)]
        trace = points(MEASURES[key].symbol, x, y, colour)
        trace |= {"mode": "lines+markers", "line": {"color": colour + "50", "width": 1}}
        trace["marker"]["symbol"] = [symbol + "-open" * bool(each.flags) for each in held]
        traces.append(trace | {"error_y": error_bars(y, ends) | {"color": colour, "width": 0}})
    for key in keys:
        own = [each for each in analyses if key in each.reported]
        if own and keys == _MODULI[1]:
            x = [label.scale(across) * each.amplitude for each in own]
            trace = line("Instrument", x, [each.reported[key] for each in own], GREY, "dot")
            traces.insert(0, trace | {"showlegend": key == keys[0]})
    wide = spans_decades([each.amplitude for each in analyses], 0.9)
    axes = axis(label.title(across), wide), axis(label.title(*keys), log)
    return figure(*axes, traces, legend=len(keys) > 1)


def _cole_cole(analyses: Sequence[Analysis]) -> Spec:
    count = min(MOST_LOOPS, len(analyses))
    traces = []
    for step in range(count):
        place = step / max(count - 1, 1)
        analysis = analyses[round(place * (len(analyses) - 1))]
        x, y = (analysis.cycle[f"transient_{key}_modulus"] for key in ("storage", "loss"))
        traces.append(
            line(label.amplitude(analysis), x, y, SHADES[round(place * (len(SHADES) - 1))])
        )
    return figure(axis("G′ₜ (Pa)"), axis("G″ₜ (Pa)"), traces)
