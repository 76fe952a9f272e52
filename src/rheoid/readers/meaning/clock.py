"""The times of a test's rows, in shear or in tension."""

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import Array
from rheoid.measurements.checks import increasing
from rheoid.readers.layout.tables import FEWEST_ROWS
from rheoid.readers.meaning.parts import Part

MOST_LOST = 0.25  # Of the rows of a test against time.


def clocked(
    part: Part, *needed: str, most_lost: float = MOST_LOST, fewest: int = FEWEST_ROWS
) -> tuple[Part, Array]:
    """The complete rows, and their strictly increasing times."""
    part = part.complete(["time", *needed], most_lost, fewest)
    time = part.si("time")
    if (time[1:] > time[:-1]).all():
        return part, time
    columns = [part.column(quantity).values for quantity in ("time", *needed)]
    copies = np.append(False, np.all([values[1:] == values[:-1] for values in columns], axis=0))
    part = part.drop(copies, "the same numbers as the row before", 1.0, fewest)
    time = part.si("time")
    if len(back := np.flatnonzero(np.diff(time) < 0)):
        raise InputError(
            f"{part.place}, row {part.rows[back[0] + 1]}: the time in {part.column('time').label} "
            "runs backwards. Correct that row, or sort the rows by time."
        )
    if (np.diff(time) == 0).any():
        part.note(
            "time_repeated",
            f"{part.source.file}: some time stamps repeat, as rounding makes them; "
            "the rows that share one are spaced evenly.",
        )
    return part, increasing(part.place, time)
