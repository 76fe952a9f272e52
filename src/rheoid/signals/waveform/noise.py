"""The level of the noise near given frequencies, from what a fit leaves behind."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.fft import prev_fast_len, rfft

from rheoid.measurements import Array

# Gains in log-likelihood that a departure from white noise must earn.
SLOPE_PENALTY = 3.0
STEP_PENALTY = 6.0
FEWEST_BINS = 4  # behind any one level


def noise_level(residual: Array, fitted: Array, wanted: Array) -> Array:
    """The variance of the white noise that would disturb each `wanted` frequency as much.

    Frequencies are in cycles per record; the fit has emptied the periodogram at the `fitted` ones.
    The spectrum is taken as that of AR(1) noise times a step function, each only where the record
    calls for it. White noise is thus pooled over everything, and a ripple stays where it is.
    """
    # A long transform of awkward length is slow, and a long record can spare a few samples.
    size = len(residual) if len(residual) < 100_000 else prev_fast_len(len(residual), real=True)
    fitted, wanted = fitted * (size / len(residual)), wanted * (size / len(residual))
    power = np.abs(rfft(residual[-size:])[1:]) ** 2 / size
    weight = np.ones(len(power))
    if size % 2 == 0:
        power[-1] /= 2
        weight[-1] /= 2
    starts, memories, shapes = _bands(size)

    def band(frequency: Array) -> np.ndarray:
        return np.maximum(np.searchsorted(starts + 0.5, _fold(frequency, size)) - 1, 0)

    bins: Array = np.add.reduceat(weight, starts)
    bins -= np.bincount(band(fitted), minlength=len(starts))
    energy = np.add.reduceat(power, starts) + np.finfo(float).tiny ** 0.5

    cost = bins.sum() * np.log((energy / shapes).sum(axis=1)) + np.log(shapes) @ bins
    best = np.argmin(cost + SLOPE_PENALTY * (memories > 0))
    levels = _steps(energy / shapes[best], bins)
    return levels[band(wanted)] * _red(memories[best], wanted / size)


@lru_cache(maxsize=64)
def _bands(size: int) -> tuple[np.ndarray, Array, Array]:
    """The first bin of each band, the AR(1) memories to try, and their spectra in the bands."""
    starts = np.unique((np.geomspace(1, size // 2 / 2 + 1, 32)[:-1] - 1).astype(int)) * 2
    centres = (starts + 1 + np.append(starts[1:], size // 2)) / 2
    memories = 1 - np.geomspace(1, min(1, 2 * np.pi / size), 40)
    return starts, memories, _red(memories[:, None], centres / size)


def _fold(frequency: Array, size: int) -> Array:
    return np.abs((frequency + size / 2) % size - size / 2)


def _red(memory: Array, frequency: Array) -> Array:
    return 1 / ((1 - memory) ** 2 + 4 * memory * np.sin(np.pi * frequency) ** 2)


def _steps(energy: Array, bins: Array) -> Array:
    """Each band's level under the likeliest partition into runs of one level."""
    bands = len(bins)
    # Summed afresh from each start, because levels can differ by more than a float's precision.
    onwards = np.arange(bands) >= np.arange(bands)[:, None]
    run_energy, run_bins = (np.where(onwards, x, 0).cumsum(axis=1) for x in (energy, bins))
    allowed = run_bins >= min(FEWEST_BINS, bins.sum())
    cost = np.full((bands, bands), np.inf)
    cost[allowed] = run_bins[allowed] * np.log(run_energy[allowed] / run_bins[allowed])
    least, begins = np.zeros(bands + 1), []
    for last in range(bands):
        options = least[:-1] + cost[:, last]
        begins.append(int(options.argmin()))
        least[last + 1] = options[begins[-1]] + STEP_PENALTY
    cuts = [bands]
    while cuts[-1]:
        cuts.append(begins[cuts[-1] - 1])
    levels = np.empty(bands)
    for stop, start in pairwise(cuts):
        # One bin fewer gives Student's variance, which allows for the level being an estimate.
        levels[start:stop] = run_energy[start, stop - 1] / max(run_bins[start, stop - 1] - 1, 0.5)
    return levels
