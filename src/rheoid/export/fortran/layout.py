"""Fixed-form source, which Abaqus compiles by default on every system."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable

COLUMNS = 72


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
            lines.append(_filled(text, first, rest))
    return "\n".join(lines)


def comment(text: str, prefix: str) -> str:
    """Any text as comment lines in ASCII, which no compiler or preprocessor acts on."""
    plain = unicodedata.normalize("NFKD", " ".join(text.split()))
    plain = re.sub(r"[^ -~]|\\", "?", re.sub("[\u0300-\u036f]", "", plain))
    return _filled(plain.replace("/*", "/ *"), prefix, prefix)


def _filled(text: str, first: str, rest: str) -> str:
    return textwrap.fill(
        text, COLUMNS, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
