"""How much of an oscillation a set of samples covers, and which samples to believe."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from rheoid.measurements import Array

# Below this many cycles no phase is seen twice for long, and half-wave symmetry has to stand in.
TWO_CYCLES = 1.95
SPIKE = 6.0  # in usual steps from one sample to the next


def extent(time: Array) -> tuple[float, float]:
    """The times that the samples cover: each stands for half a step on either side."""
    half = (time[-1] - time[0]) / (len(time) - 1) / 2
    return float(time[0] - half), float(time[-1] + half)


def count_cycles(time: Array, angular_frequency: float) -> float:
    begin, end = extent(time)
    return (end - begin) * angular_frequency / (2 * np.pi)


def last_cycles(time: Array, angular_frequency: float, cycles: float) -> slice:
    begin = extent(time)[1] - cycles * 2 * np.pi / angular_frequency
    return slice(int(np.searchsorted(time, begin)), len(time))


def spikes(values: Array) -> NDArray[np.bool_]:
    """Samples, alone or in pairs, that leave their neighbours far faster than the signal moves."""
    steps = np.abs(np.diff(values, prepend=values[1]))
    smooth = median_filter(values, 5, mode="mirror")
    excess = np.abs(values - smooth) / SPIKE
    # The second is for a coarsely rounded signal, most of whose steps are zero.
    suspect = excess > max(np.median(steps), np.abs(np.diff(smooth)).mean())
    if suspect.any():
        suspect &= excess > median_filter(steps, 11, mode="mirror")
    return suspect
