"""The `name: value` lines above a table."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from rheoid.readers.words import units
from rheoid.readers.words.amounts import stated
from rheoid.readers.words.vocabulary import key

_SECTION = re.compile(r"\[(\w+)[^\]]*\]")
_UNIT_IN_NAME = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
_PAIR = re.compile(r"([^\W\d][\w-]*) ?:\s+(.*?)(?=\s+[^\W\d][\w-]* ?:\s|$)")
_NAMED = re.compile(r"([^\t:=]+|[^\d:=]+(?=:\t))[:=]\s*(.+)")
_TABBED = re.compile(r"([^\t]+)\t(.+)")

Lines: TypeAlias = Iterable[Sequence[str]]


class Settings:
    """Of two lines with one name the later holds, as it is nearer to the table."""

    def __init__(self, lines: Lines = ()) -> None:
        self._values: dict[str, str] = {}
        section = ""
        for line in lines:
            cells = [cell for cell in line[:40] if cell]
            if len(cells) == 1 and (heading := _SECTION.fullmatch(cells[0])):
                section = heading[1]
                continue
            for name, value in _pairs(cells):
                name = name.strip("#-: ")[:200]
                if (match := _UNIT_IN_NAME.fullmatch(name)) and _is_unit(match[2]):
                    name, value = match[1], f"{value} {match[2]}"
                # `Name` under `[Geometry]` is also found as `geometry name`.
                self._values[key(name)] = self._values[key(f"{section} {name}")] = value

    def texts(self, *names: str) -> list[str]:
        return [self._values[key(name)] for name in names if key(name) in self._values]

    def first_cell(self, *names: str) -> str:
        return next(iter(self.texts(*names)), "").split("\t")[0]

    def amount(self, si: str, *names: str) -> float | None:
        """The first of `names` that is a positive number with a unit like `si`, in SI."""
        return next(filter(None, (amount(text, si) for text in self.texts(*names))), None)


def _pairs(cells: Sequence[str]) -> list[tuple[str, str]]:
    """The names and values in a line. Tabs keep a value's cells apart."""
    text = "\t".join(cells)[:500]
    if len(several := _PAIR.findall(text)) > 1:  # HAAKE puts several on a line.
        return several
    match = _NAMED.fullmatch(text) or _TABBED.fullmatch(text)
    return [(match[1], match[2])] if match else []


def amount(text: str, si: str) -> float | None:
    value, unit = stated(text) or (0, "")
    return value * factor if 0 < value < 1e30 and (factor := _factor(unit, si)) else None


def _is_unit(text: str) -> bool:
    return all(map(units.is_unit, text.split("/", 1)))


def _factor(unit: str, si: str) -> float | None:
    """Vendors write Pa/N.m for Pa/(N m), so each side of the stroke is converted alone."""
    sides = zip((*unit.split("/", 1), "1"), (*si.split("/", 1), "1"), strict=False)
    above, below, *_ = (units.scale(*side) for side in sides)
    return above.factor / below.factor if above and below else None
