"""Dates and lengths of time, as people write them."""

import re
from datetime import datetime
from typing import NamedTuple

_UNITS = {
    r"d(?:ays?)?": 86400,
    r"h(?:(?:ou)?rs?)?": 3600,
    r"m(?:in(?:ute)?s?)?": 60,
    r"s(?:ec(?:ond)?s?)?": 1,
}
_TERM = re.compile(rf"(\d+(?:[.,]\d+)?|\.\d+)\s*({'|'.join(_UNITS)})(?![a-z])\s*", re.IGNORECASE)
_DAY = re.compile(r"(?<![\d:])(\d{4}|\d\d?)([-./])(\d\d?)\2(\d{4}|\d\d?)(?![\d:])")
_NAMED_DAY = re.compile(r"(?=.*[a-z]{3})(?=.*\b\d{4}\b)", re.IGNORECASE)


class Moment(NamedTuple):
    """A local time. `other` is its reading with day and month exchanged, if that is possible."""

    time: datetime
    other: datetime | None = None


def seconds(text: str) -> float | None:
    """A length of time such as `5 min` or `1h30m`. Each unit must be smaller than the last."""
    terms = _TERM.findall(text)
    sizes = [
        size
        for _, unit in terms
        for spelling, size in _UNITS.items()
        if re.fullmatch(spelling, unit, re.IGNORECASE)
    ]
    if not terms or _TERM.sub("", text).strip() or sizes != sorted(set(sizes), reverse=True):
        return None
    return sum(float(n.replace(",", ".")) * size for (n, _), size in zip(terms, sizes, strict=True))


def moment(text: str) -> Moment | None:
    """A date with its time of day. Dots put the day first; slashes and dashes may put either."""
    text = re.sub(r"[;,\t]| / | at ", " ", text[:100])
    if not re.search(r"\d:\d\d", text):
        return None
    readings = [text] if _NAMED_DAY.match(text) else []
    if day := _DAY.search(text):
        first, mark, second, last = day.groups()
        year = last if len(last) == 4 else f"20{last:0>2}"
        orders = [(year, second, first)] + [(year, first, second)] * (mark != ".")
        if len(first) == 4:
            orders = [(first, second, last)]
        elif re.search(r"[AP]M\b", text, re.IGNORECASE):  # The likelier, with a 12-hour clock.
            orders.reverse()
        readings = [
            _DAY.sub(f"{y}-{m:0>2}-{d:0>2}", text, 1) for y, m, d in orders if 0 < int(m) <= 12
        ]
    found = dict.fromkeys(filter(None, map(_local, readings)))
    return Moment(*found) if found else None


def _local(text: str) -> datetime | None:
    import pandas as pd

    try:
        time: datetime = pd.Timestamp(text).to_pydatetime(warn=False)
        return time.astimezone().replace(tzinfo=None) if time.tzinfo else time
    except (ValueError, OverflowError, OSError):
        return None
