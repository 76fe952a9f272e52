"""The noise under each harmonic: from the frequencies between, and the harmonics left empty."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from rheoid.measurements import Array
from rheoid.signals.maps.tones import triplets

CHANCE = 5.0  # an empty harmonic's power over the floor's, which noise exceeds one time in 150


def between_floor(between: Array, power: Array, count: int, periods: float) -> Array:
    """The power of coloured noise at harmonics 1 to `count`, from its `power` at `between`."""
    harmonics = np.arange(1.0, count + 1)[:, None]
    power = power + 1e-30 * power.max() + 1e-300
    # A power law is fitted around each harmonic, by the likelihood of a periodogram.
    distance = np.log((between + 1) / (harmonics + 1))
    weights = np.exp(-0.5 * ((between - harmonics) / (2 + harmonics / 8)) ** 2)
    weights /= weights.sum(1, keepdims=True)
    centre = np.sum(weights * distance, axis=1, keepdims=True)
    offset = distance - centre
    width = np.sum(weights * offset**2, axis=1, keepdims=True)
    slope = np.zeros_like(centre)
    for _ in range(12):
        share = weights * power * np.exp(-slope * offset)
        pull = np.sum(share * offset, axis=1, keepdims=True) / share.sum(1, keepdims=True)
        slope = np.clip(slope + np.clip(0.7 * pull / width, -1, 1), -8, 8)
    smooth = np.sum(weights * power * np.exp(-slope * distance), axis=1)
    # A skirt or a resonance is narrower than that.
    near = np.abs(between - harmonics) < 1
    bump = near @ power / np.maximum(near.sum(1), 1)
    # A floor from few independent frequencies is itself uncertain, which lengthens the tails.
    per_probe = min(1.0, (periods - 2.7) / 6)
    independent = per_probe / np.sum(weights**2, axis=1) / (1 + centre**2 / width)[:, 0]
    return np.maximum(smooth, bump / 1.5) * (1 + 3 / independent)


def even_harmonics(tones: Sequence[int]) -> NDArray[np.int64]:
    """Where a response of second order falls."""
    pairs = list(combinations_with_replacement(tones, 2))
    return np.array(sorted(({a + b for a, b in pairs} | {abs(a - b) for a, b in pairs}) - {0}))


def empty_harmonics(tones: Sequence[int], count: int) -> NDArray[np.int64]:
    """Where nothing falls at first or third order, though higher odd orders can."""
    step = 2 if all(tone % 2 for tone in tones) else 1
    return np.setdiff1d(np.arange(1, count + 1, step), [*tones, *triplets(tones).sum(1)])


def fifth_pattern(tones: Sequence[int], count: int) -> Array:
    """The relative power of the fifth order at each harmonic, where its terms add in phase."""
    top = max(tones)
    comb = np.isin(np.abs(np.arange(-top, top + 1)), tones).astype(float)
    ways = np.polynomial.polynomial.polypow(comb, 5)[5 * top + 1 :]
    return np.pad(ways, (0, count))[:count] ** 2 + 1


def stray_floor(tones: Sequence[int], power: Array, floor: Array, transfer: Array) -> Array:
    """The variance at each harmonic from what repeats with the input, and so shows only on
    harmonics: rounding, even orders and the fifth order.

    `power` is half the squared response, `floor` the noise's variance, and `transfer` the size of
    the linear response to a unit input.
    """
    harmonics = np.arange(1, len(power) + 1)
    empty, even = empty_harmonics(tones, len(power)), even_harmonics(tones)
    excess = np.maximum(power - CHANCE * floor, 0)[empty - 1]
    # What is seen at one harmonic may be larger at another, where the system responds more.
    carried = excess * np.maximum(transfer[:, None] / transfer[empty - 1], 1) ** 2
    weights = (np.log(harmonics[:, None] / empty) ** 2 + 0.1) ** -2
    stray = np.sum(weights * carried, axis=1) / weights.sum(1)
    witnesses = np.isin(empty, even)
    # So few harmonics give only a rough level, so it is taken generously.
    stray = 3 * np.maximum(stray, excess[~witnesses].mean())
    # The fifth order is largest where the third is, on harmonics that it can reach in more ways.
    pattern = fifth_pattern(tones, len(power))
    stray = np.maximum(stray, pattern * carried.sum(1) / pattern[empty - 1].sum())
    if witnesses.any():
        stray = np.maximum(stray, 3 * np.isin(harmonics, even) * carried[:, witnesses].mean(1))
    # An excess too slight to show on any one harmonic still shows on all together.
    ratio = np.mean(np.minimum(power / floor, 2 * CHANCE)[empty - 1])
    return stray + floor * (ratio - 1) * (ratio > 1 + 2.5 / np.sqrt(len(empty)))
