"""Signs that a spreadsheet has opened numbers with the wrong decimal mark.

It takes that mark for a thousands separator: 9,1589 is saved as 91,589, 1,234567 as 1,234,567 and
2,9100E+06 as 2.91E+10. It takes 1.3 for the first of March. None of this can be undone.
"""

import re
from collections.abc import Sequence
from typing import Any

from rheoid.readers.layout.cells import GROUPED, MONTH_DATE, PLAIN, SCIENTIFIC

# Stands in a worksheet's text for a cell that only its type shows to be damaged.
LOST = "#LOST!"
# With four digits, as in 9,158, the mark cannot have moved.
MOVABLE = r"[-+]?[1-9]\d\d?[.,]\d{3}"
_SURVIVOR = re.compile(r"[-+]?[1-9]\d*[.,]\d{4,}")


def is_rewritten(cell: str, decimal: str) -> bool:
    """Whether only a spreadsheet would have written `cell` among numbers with this mark."""
    if scientific := SCIENTIFIC.fullmatch(cell):
        return scientific[1] != decimal
    if grouped := GROUPED.fullmatch(cell):
        return grouped[2] == decimal and cell.count(decimal) > 1
    return cell == LOST or bool(MONTH_DATE.fullmatch(cell))


def marks_moved(columns: Sequence[Sequence[str]], decimal: str) -> bool:
    """Whether some numbers were rewritten, and none is left that would have been regrouped."""
    numeric = [column for column in columns if any(map(_is_numeral, column))]
    cells = {cell for column in numeric for cell in column}
    return any(is_rewritten(c, decimal) for c in cells) and not any(map(_SURVIVOR.fullmatch, cells))


def _is_numeral(cell: str) -> bool:
    return bool(PLAIN.fullmatch(cell) or GROUPED.fullmatch(cell))


def converted(column: Sequence[Any]) -> list[int]:
    """The rows of a worksheet's column whose decimals were swallowed on the way in.

    The sign is decimals left as text, such as 0.25, among numbers that are mostly whole.
    """
    texts = [cell for cell in column if type(cell) is str and PLAIN.fullmatch(cell)]
    if all(map(str.isdigit, texts)) or any(map(_SURVIVOR.fullmatch, texts)):
        return []
    numbers = {row: cell for row, cell in enumerate(column) if type(cell) in (int, float)}
    whole = [abs(cell) for cell in numbers.values() if cell % 1 == 0]
    if 2 * len(whole) <= len(numbers) or max(whole) < 1000:
        return []
    return [row for row, cell in numbers.items() if abs(cell) >= 1000 or cell % 1]
