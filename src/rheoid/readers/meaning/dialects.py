"""What is peculiar to one vendor's files. A dialect only adds facts that a table leaves out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rheoid.measurements import ZERO_CELSIUS
from rheoid.measurements.origin import joined
from rheoid.readers.layout.tables import Table
from rheoid.readers.meaning.apparatus import Apparatus
from rheoid.readers.meaning.timing import Timing
from rheoid.readers.words.settings import Settings
from rheoid.readers.words.vocabulary import quantities


@dataclass(frozen=True)
class Hints:
    """`headers` stand in for missing ones, with units that are sure if their `basis` is `format`.

    `blank_unit` is what an empty cell of units means.
    """

    step: str = ""
    sample: str = ""
    headers: Sequence[str] = ()
    basis: str = "format"
    apparatus: Apparatus = field(default_factory=Apparatus)
    timing: Timing = field(default_factory=Timing)
    blank_unit: str = ""
    temperature: float | None = None
    angular_frequency: float | None = None
    settings: Settings = field(default_factory=Settings)


def _trios(path: Path, table: Table, settings: Settings) -> Hints | None:
    """`[step]`, the step's name, names, then units, which are blank for pure numbers."""
    lines = [line.strip(' \t,;"') for line in table.above[-2:]]
    if len(lines) == 2 and lines[0].lower() == "[step]":
        return Hints(step=lines[1], blank_unit="-" if table.header.units else "")
    if table.preamble and re.fullmatch(r"\D+ - \d+", title := "".join(table.preamble[-1])):
        return Hints(step=title)  # CSV and workbooks have only the step's name.
    if step := settings.first_cell("step name"):  # The LIMS export.
        return Hints(step=step, blank_unit="-" if table.header.units else "")
    return None


def _anton_paar(path: Path, table: Table, settings: Settings) -> Hints | None:
    """RheoCompass names a test, its result and the interval; RheoPlus a series and the interval."""
    interval = settings.first_cell(
        *("interval and data points", "Abschnitt und Datenpunkte", "interval", "Abschnitt"),
        *("intervalle et points de données", "intervalle et points de mesure", "intervalle"),
    )
    result = settings.first_cell("result", "Ergebnis", "résultat")
    if not (interval or result):
        return None
    if re.fullmatch(r"\d+(?:\.\d+e\+\d\d)?", interval):  # A workbook's number.
        interval = f"{float(interval):g}"
    return Hints(
        step=joined(result, interval and f"interval {interval}"),
        sample=settings.first_cell("test", "Versuch", "essai", "name", "nom"),
    )


_DATAPOINT = re.compile(r"\W*data ?point no\W*(\d+)", re.IGNORECASE)


def _haake_raw(path: Path, table: Table, settings: Settings) -> Hints | None:
    """`Datapoint no.: N`, then rows in a fixed order. Only some versions give their units."""
    lines = (" ".join(cells) for cells in reversed(table.preamble))
    if not (point := next(filter(None, map(_DATAPOINT.match, lines)), None)):
        return None
    headers = ("index", "time [s]", "stress [Pa]", "strain [-]") if len(table.columns) == 4 else ()
    return Hints(step=f"point {point[1]}", headers=headers, basis="assumed")


_REPTATE = {
    ".laos": ("time [s]", "strain [-]", "stress [Pa]"),
    ".tts": ("angular frequency [rad/s]", "G' [Pa]", "G'' [Pa]"),
}


def _reptate(path: Path, table: Table, settings: Settings) -> Hints | None:
    """A line of `key=value;`, then columns that the extension fixes."""
    if not (headers := _REPTATE.get(path.suffix.lower())):
        return None
    pattern = r"\b(T|omega) *= *([-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?) *(?:;|$)"
    pairs = re.findall(pattern, ";".join(table.above))
    stated = {name: float(value.replace(",", ".")) for name, value in pairs}
    return Hints(
        headers=headers,
        temperature=stated["T"] + ZERO_CELSIUS if "T" in stated else None,
        angular_frequency=stated.get("omega") or None,
    )


_DIALECTS: list[Callable[[Path, Table, Settings], Hints | None]] = [
    _reptate,
    _trios,
    _haake_raw,
    _anton_paar,
]


def hints_for(path: Path, table: Table, settings: Settings) -> Hints:
    hints = next(filter(None, (dialect(path, table, settings) for dialect in _DIALECTS)), Hints())
    timing = Timing.from_settings(settings, ["age", *quantities()["age"].names])
    apparatus = Apparatus.from_settings(settings)
    return replace(hints, apparatus=apparatus, timing=timing, settings=settings)
