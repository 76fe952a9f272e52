"""The tests worth considering for a fluid, within an instrument's reach."""

from collections.abc import Iterator

import numpy as np

from rheoid.infer.fluid.plans import RATES, Flow, Plan
from rheoid.infer.rounding import rounded_down
from rheoid.models import Fluid

SETTLING = 5  # of the slowest relaxation time
CYCLES = 3  # recorded once settled
STEADY = 10  # the strain at each point of a flow curve, at least
MOST_WEISSENBERG = 100  # few samples stay in the gap beyond it
SHORTEST = 0.3  # seconds: in a briefer start-up, the motor is still accelerating


def waveforms(
    fluid: Fluid, flow: Flow, rate: float, strain: float, frequencies: tuple[float, float]
) -> Iterator[Plan]:
    """Oscillations about the fluid's time scale, each as large as this rate and strain allow."""
    time, shear = float(fluid.mean_relaxation_time), flow == "shear"
    deborah = np.array([0.1, 0.3, 1, 3, 10, 30] if shear else [0.3, 1.5, 8])
    for frequency in np.clip([rounded_down(each) for each in deborah / time], *frequencies):
        amplitude = rounded_down(min(strain, _fastest(fluid, rate) / frequency))
        duration = _settling(fluid) + CYCLES * 2 * np.pi / frequency
        yield Plan("waveform", flow, frequency * amplitude, amplitude, duration)


def startups(fluid: Fluid, flow: Flow, rate: float, strain: float) -> Iterator[Plan]:
    """Start-ups to this strain, from the fastest allowed down to the edge of linearity."""
    fastest = min(_fastest(fluid, rate), strain / SHORTEST)
    for each in (rounded_down(fastest / by) for by in (1, 4, 16)):
        if each * fluid.mean_relaxation_time > 0.5:
            yield Plan("startup", flow, each, strain, strain / each)


def flow_curves(fluid: Fluid, rate: float) -> Iterator[Plan]:
    for top in (rounded_down(_fastest(fluid, rate) / by) for by in (1, 5)):
        duration = np.maximum(_settling(fluid), STEADY / (top * RATES)).sum()
        yield Plan("flow_curve", "shear", top, np.inf, float(duration))


def _fastest(fluid: Fluid, rate: float) -> float:
    return min(rate, MOST_WEISSENBERG / float(fluid.mean_relaxation_time))


def _settling(fluid: Fluid) -> float:
    return SETTLING * float(fluid.relaxation_times.max())
