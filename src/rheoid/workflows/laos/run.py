"""From measurements to each waveform's measures, and each sweep's findings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import cast

from threadpoolctl import threadpool_limits

from rheoid.errors import InputError
from rheoid.measurements import CONTROLS, Control, Measurement, Note, Other, Waveform
from rheoid.results.laos import Laos, Skipped
from rheoid.signals.waveform.series import MOST_HARMONICS
from rheoid.workflows.arguments import checked
from rheoid.workflows.files import Data
from rheoid.workflows.inputs import as_messages, doubts_in, file_names, gather
from rheoid.workflows.laos.cycles import find_cycles
from rheoid.workflows.laos.describe import describe
from rheoid.workflows.laos.flags import warnings
from rheoid.workflows.laos.sweeps import find_sweeps
from rheoid.workflows.options import Progress, Select, check_choice, silent


@checked
def laos(
    data: Data,
    *,
    columns: Sequence[str] = (),
    select: Select = (),
    control: str | None = None,
    harmonics: int | None = None,
    progress: Progress = silent,
) -> Laos:
    """Analyse every waveform, and each amplitude sweep that they form.

    `data` is a path, a folder, a pattern such as "runs/*.csv", a data frame, a record, or a list
    of those. `columns` say what a file does not, as in "4=time[s]". `select` chooses tests by the
    numbers that `inspect` gives them, or by part of their names.
    `control` is "strain" or "stress", and `harmonics` the highest odd harmonic in the measures; by
    default, both are found from the records. `progress`, such as `print`, is called at each stage.
    """
    check_choice("control", control, CONTROLS)
    if harmonics is not None and harmonics not in range(3, MOST_HARMONICS + 1, 2):
        raise InputError(f"--harmonics {harmonics}: give an odd number, 3 to {MOST_HARMONICS}.")
    progress("Reading")
    records, inputs = gather(data, columns, select)
    waveforms = [record for record in records if isinstance(record, Waveform)]
    if not waveforms:
        raise _no_waveform(records)

    progress("Analysing")
    analyses, files, skipped = [], [], []
    # The matrices are small: threads would only fight over them.
    with threadpool_limits(1):
        cycles = find_cycles(waveforms, cast(Control | None, control), harmonics)
        for name, waveform, cycle in zip(_names(waveforms), waveforms, cycles, strict=True):
            if isinstance(cycle, InputError):
                reason = str(cycle).removeprefix(f"{waveform.name}: ")
                skipped.append(Skipped(name=name, reason=reason))
            else:
                analyses.append(describe(name, waveform, cycle))
                files.append(waveform.source.file)
    if not analyses:
        others = " Nor can any other waveform be analysed." * (len(skipped) > 1)
        raise InputError(f"{skipped[0].name}: {skipped[0].reason}{others}")
    unread = [record for record in records if isinstance(record, Other)]
    return Laos(
        warnings=warnings(analyses, skipped) + as_messages(doubts_in(unread)),
        notes=as_messages(_notes(records)),
        sweeps=find_sweeps(analyses, files),
        waveforms=analyses,
        skipped=skipped,
        inputs=inputs,
        options={
            "columns": list(columns),
            "select": list(select),
            "control": control,
            "harmonics": harmonics,
        },
        version=version("rheoid"),
    )


def _no_waveform(records: Sequence[Measurement]) -> InputError:
    kinds = ", ".join(dict.fromkeys(record.kind.replace("_", " ") for record in records))
    others = [record for record in records if isinstance(record, Other) and record.reason]
    reasons = "".join(f" {other.name}: {other.reason.rstrip('.')}." for other in others[:3])
    return InputError(
        f"{file_names(records)}: no waveform was found (only: {kinds}). Export the time, strain "
        f"and stress within each cycle, or name those columns with --column.{reasons}"
    )


def _names(waveforms: Sequence[Waveform]) -> Iterator[str]:
    """The tables are joined by name, so no two may share one."""
    seen: Counter[str] = Counter()
    for waveform in waveforms:
        seen[name := waveform.name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def _notes(records: Sequence[Measurement]) -> Iterator[Note]:
    waveforms = [record for record in records if isinstance(record, Waveform)]
    yield from (note for waveform in waveforms for note in waveform.notes)
    if plates := [each for each in waveforms if each.geometry.kind == "plate"]:
        yield Note(
            "parallel_plates",
            f"{file_names(plates)}: between parallel plates the strain grows with the radius, so "
            "the measures are apparent ones, and understate the nonlinearity at the rim.",
        )
    if unused := [record for record in records if not isinstance(record, Waveform)]:
        yield Note(
            "not_used", f"{file_names(unused)}: tests with no waveform, unused: {len(unused)}."
        )
