"""The inspect command. It prints plain text, so users' words are never read as markup."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rheoid.cli.options import Columns, Constants, Select, with_constants

if TYPE_CHECKING:
    from rheoid.results.inspection import InspectedColumn, InspectedTest, Range

_BASES = {
    "option": "from --column",
    "format": "by the format",
    "data": "shown by the data",
    "assumed": "assumed",
}
_LONG_RUN = 20
_GLUE = "\u00a0"  # Keeps a range on one line.


def inspect(
    files: Annotated[
        list[Path], Argument(help="Exports from an instrument, or tables of your own.")
    ],
    json: Annotated[bool, Option("--json", help="Print JSON, with values in SI units.")] = False,
    column: Columns = None,
    constants: Constants = None,
    select: Select = None,
) -> None:
    """List the tests in files, and how each column was understood."""
    from rheoid.workflows import inspection

    result = inspection.inspect(
        files, columns=with_constants(column, constants), select=select or ()
    )
    if json:
        from json import dumps

        print(dumps(result.model_dump(mode="json"), indent=2))  # In ASCII, for any console.
        return
    for file, group in groupby(result.tests, lambda test: test.file):
        tests = list(group)
        print(_wrapped(file))
        print(*_tests(tests), *_columns(tests), *_notes(tests), "", sep="\n")
    if result.refusals:
        print("Other commands refuse a file with no usable test, for the reason shown.")


def _wrapped(text: str, lead: str = "") -> str:
    plain = "".join(c if c.isprintable() or c == _GLUE else "?" for c in text)
    return textwrap.fill(
        plain,
        max(min(shutil.get_terminal_size((110, 0)).columns, 110), 60),
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace(_GLUE, " ")


def _tests(tests: Sequence["InspectedTest"]) -> Iterator[str]:
    for (kind, reason), group in groupby(tests, lambda test: (test.kind, test.reason)):
        run = list(group)
        # A long run of like tests shows only the ranges that tell them apart.
        alike = {}
        if len(run) > _LONG_RUN:
            alike = {
                k: v for k, v in run[0].ranges.items() if all(t.ranges.get(k) == v for t in run)
            }
        for test in run:
            facts = [kind, test.step, f"{test.points} points", *_conditions(test)]
            yield _wrapped(", ".join(filter(None, facts)), f"{test.number:>4}  ")
            ranges = {k: v for k, v in test.ranges.items() if test is run[0] or k not in alike}
            if text := reason or _ranges(ranges):
                yield _wrapped(text, " " * 8)


def _conditions(test: "InspectedTest") -> Iterator[str]:
    from rheoid.measurements import ZERO_CELSIUS

    if test.temperature is not None:
        yield f"{round(test.temperature - ZERO_CELSIUS, 1) + 0.0:g} °C"
    geometry = test.geometry
    yield geometry.kind or ""
    if geometry.gap:
        yield f"gap {geometry.gap * 1e3:.3g} mm"
    if geometry.radius_fraction != 1:
        yield f"strain at {geometry.radius_fraction:.2f} of the radius"


def _ranges(ranges: dict[str, "Range"]) -> str:
    from rheoid.readers.words.vocabulary import quantities

    shown = (
        f"{name} {_span(ends)} {quantities()[name].si}".removesuffix(" -")
        for name, ends in ranges.items()
        if name != "temperature"
    )
    return ", ".join(text.replace(" ", _GLUE) for text in shown)


def _span(ends: "Range") -> str:
    return " to ".join(dict.fromkeys(f"{end:.4g}" for end in ends))


def _columns(tests: Sequence["InspectedTest"]) -> Iterator[str]:
    layouts: dict[tuple[str, ...], list[int]] = {}
    for test in tests:
        layouts.setdefault(tuple(_layout(test)), []).append(test.number)
    for lines, numbers in layouts.items():
        if lines:
            yield from ("", f"  Columns of {_numbered(numbers)}", *lines)


def _layout(test: "InspectedTest") -> Iterator[str]:
    """A line for each column that is used, or for all where a test needs the user's help."""
    puzzling = test.kind == "other" and not (test.reason or "").startswith("it is a")
    shown = [column for column in test.columns if column.used or puzzling]
    width = min(max((len(column.header) for column in shown), default=0), 40)
    for column in shown:
        yield _wrapped(
            f"{column.header:{width}}  {_meaning(column)}".strip(), f"{column.number:>6}  "
        )
    rest = [column for column in test.columns if column.header and column not in shown]
    for label, known in (("not needed", True), ("not understood", False)):
        if names := [f"{c.number}{_GLUE}{c.header}" for c in rest if bool(c.quantity) == known]:
            yield _wrapped("; ".join(names), f"    {label}: ")


def _meaning(column: "InspectedColumn") -> str:
    text = "not understood"
    if column.quantity:
        text = (
            f"{column.quantity} [{column.unit}]" if column.unit else f"{column.quantity}, no unit"
        )
    if basis := _BASES.get(column.basis or ""):
        text += f", unit {basis}"
    return f"{text}: {_span(column.written_range)}" if column.written_range else text


def _notes(tests: Iterable["InspectedTest"]) -> Iterator[str]:
    # A skipped test's note would repeat its reason.
    notes = (note for test in tests for note in test.notes if note.code != "test_skipped")
    for i, message in enumerate(dict.fromkeys(note.message for note in notes)):
        yield "\n" * (i == 0) + _wrapped(message, "  note: ")


def _numbered(numbers: Sequence[int]) -> str:
    """As `--select` takes them: tests 2,5-8."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    listed = ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)
    return f"tests {listed}" if len(numbers) > 1 else f"test {listed}"
