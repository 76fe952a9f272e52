"""Say when a response holds more than the first and third orders."""

from collections.abc import Sequence

import numpy as np

from rheoid.measurements import Array, Note
from rheoid.signals.maps.floor import empty_harmonics, even_harmonics, fifth_pattern
from rheoid.signals.maps.tones import triplets

CLEAR = 12.0  # in power over the floor's
MOST_THIRD = 0.05  # of the linear response, in RMS
MOST_FIFTH = 0.1  # of the third order, harmonic for harmonic
SLIGHT = 1e-5  # of the linear response


def order_notes(tones: Sequence[int], power: Array, floor: Array) -> list[Note]:
    """From half the squared response at each harmonic, and the noise's variance there."""
    linear = power[np.array(tones) - 1].sum()
    channels = triplets(tones).sum(1)
    proven = np.where(power > CLEAR * floor, power, 0)
    third = proven[channels - 1]
    even = np.setdiff1d(even_harmonics(tones), [*tones, *channels])
    odd = np.setdiff1d(empty_harmonics(tones, len(power)), even)
    # Rounding fills the empty harmonics too, but fills the channels no higher.
    fifth = proven[odd - 1].mean() if odd.size else 0.0
    # The fifth order also falls where the second does, and is several times larger there.
    ways = fifth_pattern(tones, len(power))
    unit = fifth / ways[odd - 1].mean() if fifth else 0.0
    notes = []
    second = proven[even - 1].sum()
    if second > max(CLEAR * np.sum(unit * ways[even - 1] + fifth), SLIGHT**2 * linear):
        message = (
            f"The response has even orders, at {np.sqrt(second / linear):.2g} of the linear one: "
            "the sample is asymmetric or drifting. The errors allow for as much as can be seen."
        )
        notes.append(Note("even_order", message))
    share = np.sqrt(third.sum() / linear)
    hidden = np.sqrt(unit * ways[channels - 1].sum() / linear)
    if share > MOST_THIRD:
        cause = f"The third order is {share:.0%} of the linear response"
    elif hidden > max(MOST_FIFTH * share, SLIGHT) and third.mean() > CLEAR * fifth:
        cause = f"The empty harmonics put the fifth order at {hidden / share:.0%} of the third"
    else:
        return notes
    message = f"{cause}, so the test is not weakly nonlinear. Lower the amplitude."
    return [*notes, Note("not_weakly_nonlinear", message)]
