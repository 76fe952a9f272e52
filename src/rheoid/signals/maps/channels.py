"""What one three-tone record measures."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rheoid.measurements import Complex, Control, Note


@dataclass(frozen=True, eq=False)
class Channels:
    """The response of the sample and the instrument together, with no correction for inertia.

    Values are moduli under strain control and compliances under stress control, in SI units. The
    input is Re sum `amplitudes`[j] exp(i tones[j] fundamental t). `linear` is the response at each
    tone over its input, so it still holds the cubic terms that fall on that tone. `third` has one
    value for each of `triplets(tones)`: the response at the triplet's harmonic, less the linear
    response to any input there, over its orderings times a quarter of its three amplitudes'
    product, a negative tone's being conjugated.

    An error's real and imaginary parts are the standard errors of its value's. All values hold at
    `time`, in seconds from the record's first sample. `empty` is the RMS response at the harmonics
    that should be empty, over what the errors predict. `ageing` is the largest relative change in
    the linear response over the part of the record that was used, which lasts `span` seconds.
    `random` is the share of each third-order error that is noise, and so differs between records.

    `corrected` gives the sample's own response, and sets `inertia` to what it removed. `combine`
    takes the cubic terms out of `linear`: `cubic` is what they would add at these `amplitudes`.
    """

    control: Control
    fundamental: float
    tones: tuple[int, int, int]
    amplitudes: Complex
    linear: Complex
    linear_errors: Complex
    third: Complex
    third_errors: Complex
    time: float = 0.0
    empty: float = 1.0
    ageing: float = 0.0
    notes: tuple[Note, ...] = ()
    span: float = 0.0
    random: NDArray[np.float64] | float = 1.0
    inertia: float | None = None
    cubic: Complex | None = None
    cubic_errors: Complex | None = None

    def __repr__(self) -> str:
        notes = f"; notes: {', '.join(note.code for note in self.notes)}" * bool(self.notes)
        return (
            f"<Channels under {self.control} control; tones {self.tones} of {self.fundamental:.4g} "
            f"rad/s; {self.usable.sum()} of 19 third-order values usable{notes}>"
        )

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """The tones' angular frequencies."""
        return self.fundamental * np.array(self.tones, dtype=float)

    @property
    def moduli(self) -> Complex:
        """The linear response as moduli, under either control."""
        return self.linear if self.control == "strain" else 1 / self.linear

    @property
    def usable(self) -> NDArray[np.bool_]:
        """Which third-order values stand clear of their errors."""
        third, errors = self.third, self.third_errors
        return np.hypot(third.real / errors.real, third.imag / errors.imag) > 4
