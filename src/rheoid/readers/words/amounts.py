"""A number with its unit, as in a header line or an option."""

import re

from rheoid.readers.words.vocabulary import unbracket

_AMOUNT = re.compile(r"([-+]?\.?\d[\d.,]*(?:[eE][-+]?\d+)?)\s*(.*)")
_DOUBTFUL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")  # A decimal, or thousands?


def stated(text: str, small: bool = False) -> tuple[float, str] | None:
    """The number, with either decimal mark, and the unit, which may be empty.

    One such as 23,000 is read only if it is known to be `small`, as a temperature is.
    """
    match = _AMOUNT.fullmatch(text.strip().replace("−", "-")[:200])
    if not match or (_DOUBTFUL.fullmatch(match[1]) and not small):
        return None
    digits = match[1]
    grouping = "," if digits.rfind(".") > digits.rfind(",") else "."
    try:
        return float(digits.replace(grouping, "").replace(",", ".")), unbracket(match[2])
    except ValueError:
        return None
