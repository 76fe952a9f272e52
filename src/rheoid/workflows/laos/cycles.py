"""Find each waveform's cycle, and which signal was controlled."""

from collections.abc import Sequence

from rheoid.errors import InputError
from rheoid.measurements import Control, Waveform
from rheoid.signals import find_oscillation
from rheoid.signals.laos.cycle import Cycle, distortion
from rheoid.signals.waveform.survey import PURE, PURER

MOST_DISTORTION = 0.5  # beyond it, the drive is no sine at all


def find_cycles(
    waveforms: Sequence[Waveform], control: Control | None, harmonics: int | None
) -> list[Cycle | InputError]:
    """A cycle for each waveform, or the reason why it has none.

    A linear response does not show which signal was controlled. It follows the rest of its file.
    """
    cycles = [_cycle(waveform, control, harmonics) for waveform in waveforms]
    proven = {
        (waveform.source.path, _proven_control(cycle))
        for waveform, cycle in zip(waveforms, cycles, strict=True)
    }
    for index, (waveform, cycle) in enumerate(zip(waveforms, cycles, strict=True)):
        file = waveform.source.path
        by_stress = (file, "stress") in proven and (file, "strain") not in proven
        if by_stress and not control and _proven_control(cycle) is None:
            cycles[index] = _cycle(waveform, "stress", harmonics)
    return cycles


def _cycle(
    waveform: Waveform, control: Control | None, harmonics: int | None
) -> Cycle | InputError:
    try:
        # Only the next odd harmonic can show whether the series has ended.
        fewest = harmonics + 2 if harmonics else 0
        cycle = Cycle(find_oscillation(waveform, control, fewest), harmonics)
    except InputError as refusal:
        return refusal
    if distortion(cycle.drive) > MOST_DISTORTION or not cycle.drive.resolved[0]:
        return InputError(
            f"{waveform.name}: the {cycle.found.control} holds several tones, and LAOS measures "
            "are defined for one. Use a test with a sinusoidal strain or stress."
        )
    if cycle.order < 3:
        return InputError(
            f"{waveform.name}: the samples cannot resolve a third harmonic. "
            "Export 64 or more points a cycle, with no gaps."
        )
    return cycle


def _proven_control(cycle: Cycle | InputError) -> Control | None:
    if isinstance(cycle, InputError):
        return None
    distorted = distortion(cycle.response) > max(PURER * distortion(cycle.drive), PURE)
    return cycle.found.control if distorted or cycle.found.control == "stress" else None
