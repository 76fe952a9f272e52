"""Choose the tones, the fundamental and the phases of a three-tone test."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from rheoid.measurements import Array
from rheoid.signals.maps.tones import is_folded, is_valid, signed_triplets

_SAMPLES_A_CYCLE = 16  # of the top harmonic
_PHASES = 48  # tried for each tone


def valid_sets(bound: int) -> list[tuple[int, int, int]]:
    """Sets with no tone above `bound`: by top tone, then the narrowest. Multiples are left out."""
    sets = combinations(range(1, bound + 1), 3)
    found = (tones for tones in sets if math.gcd(*tones) == 1 and is_valid(tones))
    return sorted(found, key=lambda tones: (tones[2], -tones[0], tones[1]))


def clash(tones: Sequence[int]) -> str | None:
    """Two responses of three different tones that share a harmonic, in words."""
    taken = {0: "the drift"} | {tone: f"the tone {tone}" for tone in tones}
    for triplet in signed_triplets(tones):
        if (harmonic := sum(triplet)) >= 0 and not is_folded(triplet):
            if harmonic in taken:
                return f"{spelt(triplet)} and {taken[harmonic]} both fall on harmonic {harmonic}"
            taken[harmonic] = spelt(triplet)
    return None


def spelt(triplet: Sequence[int]) -> str:
    return " + ".join(map(str, triplet)).replace("+ -", "- ")


def inertia_limit(inertia: float, viscosity: float = 0.0, modulus: float = 0.0) -> float:
    """Where the instrument takes as much stress as the sample: I w^2 = |G + i w eta|."""
    half = (viscosity / inertia) ** 2 / 2
    return math.sqrt(half + math.hypot(half, modulus / inertia))


def highest_fundamental(tones: Sequence[int], limit: float) -> float:
    """The fundamental that puts the top harmonic, three times the top tone, at `limit`."""
    return limit / (3 * max(tones))


def samples_a_period(tones: Sequence[int]) -> int:
    return 1 << (_SAMPLES_A_CYCLE * 3 * max(tones) - 1).bit_length()


def wave(tones: Sequence[int], phases: ArrayLike, angles: Array) -> Array:
    """The sum of unit sines at these angles of the fundamental, for each row of `phases`."""
    phasors = np.exp(1j * np.asarray(phases)) @ np.exp(1j * np.outer(tones, angles))
    return np.asarray(phasors.imag)


def peak(tones: Sequence[int], phases: ArrayLike) -> float:
    return float(np.abs(wave(tones, phases, _turn(256 * max(tones)))).max())


def low_crest_phases(tones: Sequence[int]) -> Array:
    """The phases with the lowest peak, timed so that the wave starts from zero."""
    angles, grid = _turn(48 * max(tones)), _turn(_PHASES)
    # A shift in time can bring any one phase to zero, so two are searched.
    trials = np.stack(np.broadcast_arrays(0, grid[:, None], grid), -1).reshape(-1, 3)
    best = trials[np.abs(wave(tones, trials, angles)).max(1).argmin()]
    values = wave(tones, best, angles)
    rise = np.flatnonzero((values[:-1] <= 0) & (values[1:] > 0))[0] + np.arange(2)
    start = np.interp(0, values[rise], angles[rise])
    return np.asarray((best + start * np.array(tones)) % (2 * np.pi))


def _turn(points: int) -> Array:
    return 2 * np.pi * np.arange(points) / points
