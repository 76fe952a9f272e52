"""One waveform's cycle, as it is stored."""

from collections.abc import Mapping
from dataclasses import replace
from math import isfinite

import numpy as np

from rheoid.measurements import Array, Waveform
from rheoid.results.laos import MEASURES, Analysis, Measure
from rheoid.signals.laos.chebyshev import decompose, spectrum
from rheoid.signals.laos.cycle import NEAR, Cycle, distortion
from rheoid.signals.laos.measures import measure
from rheoid.signals.laos.spp import transient_moduli, transient_order
from rheoid.signals.waveform.sampling import last_cycles
from rheoid.workflows.laos.flags import flags

MOST_SHOWN = 256  # measured samples


def describe(name: str, waveform: Waveform, cycle: Cycle) -> Analysis:
    found, pairs = cycle.found, measure(cycle)
    measures = {k: Measure(value=pairs[k][0], error=pairs[k][1]) for k in MEASURES if k in pairs}
    return Analysis(
        name=name,
        angular_frequency=found.angular_frequency,
        temperature=waveform.temperature,
        control=found.control,
        cycles=found.cycles,
        drift=found.drift,
        distortion=distortion(cycle.drive),
        order=cycle.order,
        transient_order=transient_order(cycle),
        nonlinear=bool(cycle.response.resolved[2]),
        flags=flags(waveform, cycle),
        measures=measures,
        reported={key: value for key, value in waveform.reported.items() if isfinite(value)},
        harmonics=_lists(spectrum(cycle)),
        cycle=_lists(_rebuilt(cycle)),
        measured={key: values.tolist() for key, values in _measured(waveform, cycle).items()},
    )


def _rebuilt(cycle: Cycle) -> dict[str, Array]:
    points = 128 * (1 + cycle.order // 16)
    time = np.linspace(0, 2 * np.pi / cycle.found.angular_frequency, points + 1)
    strain, stress = cycle.ideal()
    curves = {"strain": strain(time), "shear_rate": strain(time, 1), "stress": stress(time)}
    transient = transient_moduli(*cycle.ideal(transient_order(cycle)), time)
    return {"time": time} | curves | decompose(cycle, time) | transient


def _measured(waveform: Waveform, cycle: Cycle) -> dict[str, Array]:
    found = cycle.found
    last = last_cycles(waveform.time, found.angular_frequency, 1)
    rows = np.unique(np.linspace(last.start, last.stop - 1, MOST_SHOWN).round().astype(int))
    time = waveform.time[rows]
    table = {"time": (time - cycle.start) % (2 * np.pi / found.angular_frequency)}
    for name in "strain", "stress":
        # This cycle's own offset, which under creep is not the window's.
        values, series = getattr(waveform, name)[rows], getattr(found, name)
        table[name] = values - np.mean(values - series(time)) - series.mean
    # Differences of the samples would be mostly noise.
    smooth = found.strain.significant()
    smooth = replace(smooth, coefficients=smooth.coefficients[: max(NEAR, cycle.order)])
    return table | {"shear_rate": smooth(time, derivative=1)}


def _lists(table: Mapping[str, Array]) -> dict[str, list[float | None]]:
    return {key: [x if x == x else None for x in values.tolist()] for key, values in table.items()}
