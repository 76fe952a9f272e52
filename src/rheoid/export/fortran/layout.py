"""Fixed-form source, which Abaqus compiles by default on every system."""

import math
from collections.abc import Iterable

from rheoid.export.comments import comment, filled


def literal(value: float) -> str:
    if isinstance(value, bool):
        return ".true." if value else ".false."
    if isinstance(value, int):
        return str(value)
    if not math.isfinite(value):
        return "-huge(1d0)" if value < 0 else "huge(1d0)"
    digits, _, power = repr(float(value)).partition("e")
    return f"{digits.removesuffix('.0')}d{int(power or 0)}"


def indented(statements: Iterable[str]) -> list[str]:
    return [f"  {each}" for each in statements]


def fixed_form(statements: Iterable[str]) -> str:
    """Statements that hold no strings, and comments that start with '!'."""
    lines = []
    for statement in statements:
        text = statement.lstrip()
        margin = statement.removesuffix(text)
        if text.startswith("!"):
            lines.append(comment(text[1:], f"!     {margin}"))
        else:
            first, rest = f"      {margin}", f"     &{margin}    "
            lines.append(filled(text, first, rest))
    return "\n".join(lines)
