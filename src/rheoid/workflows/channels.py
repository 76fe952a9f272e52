"""The material functions in three-tone records, with no model."""

from collections.abc import Sequence

from rheoid.errors import InputError
from rheoid.measurements import Waveform
from rheoid.signals.maps.amplitudes import combine
from rheoid.signals.maps.channels import Channels
from rheoid.signals.maps.extraction import extract
from rheoid.signals.maps.material import corrected
from rheoid.workflows.inputs import STATED_INERTIA, Data, file_names, gather


def channels(
    data: Data,
    *,
    inertia: float | None = None,
    columns: Sequence[str] = (),
    select: Sequence[str] = (),
) -> Channels:
    """The 3 linear and 19 third-order values of one record, or of one sample at several amplitudes.

    The instrument's `inertia`, in Pa s^2, is removed if it is given or the file states it.
    """
    records = gather(data, columns, select)[0]
    if not (waveforms := [each for each in records if isinstance(each, Waveform)]):
        raise InputError(f"{file_names(records)}: holds no waveform. Run inspect to see why.")
    found = list(map(extract, waveforms))
    joined = combine(found) if found[1:] else found[0]
    inertia = waveforms[0].geometry.inertia if inertia is None else inertia
    return joined if inertia is None else corrected(joined, inertia, STATED_INERTIA * inertia)
