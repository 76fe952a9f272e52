"""From rows to columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from rheoid.results.material import Estimate

Cell: TypeAlias = float | str | None
Row: TypeAlias = dict[str, Cell]
Columns: TypeAlias = Mapping[str, Iterable[Cell]]


def from_rows(
    rows: Sequence[Row], first: Iterable[str] = (), last: Sequence[str] = ()
) -> dict[str, list[Cell]]:
    """A column for each key of any row, and for each of `first` and `last` in any case."""
    middle = (key for row in rows for key in row if key not in last)
    return {key: [row.get(key) for row in rows] for key in dict.fromkeys([*first, *middle, *last])}


def with_ends(estimates: Mapping[str, Estimate], unit: str = "") -> Row:
    return {
        name + end + unit: value
        for name, each in estimates.items()
        for end, value in (("", each.value), ("_low", each.low), ("_high", each.high))
    }
