"""When a test began, and how old its sample was, as far as its file says."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import numpy as np

from rheoid.measurements import Array
from rheoid.readers.words.settings import Settings
from rheoid.readers.words.times import Moment, moment, seconds

_STAMPS = (
    *("start time", "started", "started at", "start", "test start", "start date", "timestamp"),
    *("measuring date/time", "measurement date", "date/time", "date and time", "datetime"),
    *("run date", "date", "Messdatum/Zeit", "Messdatum", "Datum/Zeit", "Datum", "date/heure"),
)
_HOURS = ("start time", "time", "Uhrzeit", "Zeit", "heure", "temps")
_LONGEST_RUN = 1e8  # s: a clock beyond this counts from some epoch, not from the run's start.


@dataclass(frozen=True)
class Timing:
    """What the lines above a table state. `age` is as it was written."""

    start: Moment | None = None
    age: str = ""

    @classmethod
    def from_settings(cls, settings: Settings, age_names: Sequence[str]) -> Self:
        stamps = settings.texts(*_STAMPS)
        stamps += [f"{day} {hour}" for day in stamps for hour in settings.texts(*_HOURS)]
        start = next(filter(None, map(moment, stamps)), None)
        return cls(start, next(iter(settings.texts(*age_names)), ""))

    @property
    def seconds(self) -> float | None:
        return seconds(self.age.replace("[", "").replace("]", ""))


def step_start(run: Moment | None, stamp: str, clocks: Sequence[Array]) -> Moment | None:
    """From the `stamp` of a step's first row, or else from the start of its `run`.

    `clocks` are the first and last values of its time columns, in seconds.
    """
    firsts = [float(first) for first, _ in clocks if 0 <= first < _LONGEST_RUN] or [0.0]
    span = max((float(np.ptp(ends)) for ends in clocks), default=0.0)
    # A clock that is far from zero at the first row began before this step did.
    lead = min(firsts) if min(firsts) < span / 2 else 0.0
    own = moment(stamp)
    if not (start := own or run):
        return None
    shift = timedelta(seconds=-lead if own else max(firsts) - lead)
    return Moment(start.time + shift, start.other and start.other + shift)
