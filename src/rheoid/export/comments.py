"""Text in a solver's files, within the columns of fixed-form Fortran."""

import re
import textwrap
import unicodedata

COLUMNS = 72


def comment(text: str, prefix: str) -> str:
    """Any text as comment lines in ASCII, which no compiler or preprocessor acts on."""
    plain = unicodedata.normalize("NFKD", " ".join(text.split()))
    plain = re.sub(r"[^ -~]|\\", "?", re.sub("[\u0300-\u036f]", "", plain))
    return filled(plain.replace("/*", "/ *"), prefix, prefix)


def filled(text: str, first: str, rest: str) -> str:
    return textwrap.fill(
        text, COLUMNS, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )
