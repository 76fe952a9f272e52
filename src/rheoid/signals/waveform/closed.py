"""Recognise the cycle that an instrument has cut, at its own frequency, and closed."""

import numpy as np

from rheoid.measurements import Waveform
from rheoid.signals.waveform.basis import Phases

RIVALS = 9  # the harmonics that the fundamental must outdo; a motor's ripple lies beyond


def is_closed(waveform: Waveform) -> bool:
    """Whether the last sample repeats the first, one stated period later, around a single tone.

    The frequency of such a record needs no search, which noise could lead astray.
    """
    time, frequency = waveform.time, waveform.angular_frequency
    signals = waveform.strain, waveform.stress
    if not frequency or any(values[0] != values[-1] for values in signals):
        return False
    phase = frequency * (time - time[0])
    if abs(phase[-1] - 2 * np.pi) > np.pi / len(time):
        return False
    phases = Phases(phase[:-1], min(RIVALS, len(time) // 2 - 1))
    sizes = (np.abs(phases.sums(values[:-1] - values.mean())[1:]) for values in signals)
    return any(size[0] > 2 * size[1:].max() for size in sizes)
