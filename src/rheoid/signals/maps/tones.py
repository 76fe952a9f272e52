"""Which harmonics three tones excite at third order."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from rheoid.measurements import Complex


def triplets(tones: Sequence[int]) -> NDArray[np.int64]:
    """The 19 signed triplets that have a harmonic of their own, in the order of their sums."""
    return _positive(tones, folded=False)


def folded_triplets(tones: Sequence[int]) -> NDArray[np.int64]:
    """The 9 triplets (a, b, -b), which fall on the input tones, in the order of their sums."""
    return _positive(tones, folded=True)


def orderings(signed: NDArray[np.int64]) -> NDArray[np.int64]:
    """How many distinct orders each triplet has: 6, 3 or 1."""
    return np.array([(1, 3, 6)[len(set(each)) - 1] for each in signed.tolist()])


def cubic_inputs(tones: Sequence[int], amplitudes: Complex, signed: NDArray[np.int64]) -> Complex:
    """What multiplies each triplet's third-order value in the response at its harmonic."""
    factors = amplitudes[np.argmax(np.abs(signed)[..., None] == np.array(tones), axis=-1)]
    return orderings(signed) / 4 * np.where(signed > 0, factors, factors.conj()).prod(axis=1)


def is_valid(tones: Sequence[int]) -> bool:
    """Whether the tones and the 19 triplets all fall on different harmonics."""
    if len(set(tones)) != 3 or min(tones) < 1:
        return False
    return len({*tones, *triplets(tones).sum(1).tolist()}) == 22


def signed_triplets(tones: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Every choice of three from the tones and their negatives."""
    signed = sorted([*tones, *(-tone for tone in tones)], reverse=True)
    return combinations_with_replacement(signed, 3)


def is_folded(triplet: Sequence[int]) -> bool:
    return any(-tone in triplet for tone in triplet)


def _positive(tones: Sequence[int], folded: bool) -> NDArray[np.int64]:
    found = [t for t in signed_triplets(tones) if sum(t) > 0 and is_folded(t) == folded]
    return np.array(sorted(found, key=sum))
