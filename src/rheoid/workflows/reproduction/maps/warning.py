"""Whether x against age shows the paper's warning: x < 5 by MAPS, well before x < 3 by sweeps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rheoid.measurements import Array

MAPS_LEVEL, LINEAR_LEVEL, PRINTED_LEAD = 5, 3, 10


@dataclass(frozen=True, eq=False)
class Track:
    """Estimates of x with their intervals, at ages in minutes."""

    name: str
    ages: Array
    x: Array
    low: Array
    high: Array

    def crossing(self, level: float) -> float | None:
        """The age from which the interval stays below `level`, if it was wholly above before."""
        if not np.any(self.low > level) or self.high[-1] >= level:
            return None
        return float(self.ages[np.flatnonzero(self.high >= level)[-1] + 1])

    def says(self, level: float) -> str:
        if (age := self.crossing(level)) is not None:
            return f"{self.name} falls below {level} by {age:g} min"
        if np.any(self.low > level):
            return f"{self.name} does not end below {level}"
        return f"{self.name} is never clearly above {level}, so it shows no crossing"


def warns(sweeps: Track, records: Sequence[Track]) -> bool:
    """Whether every series of records crosses the printed ten minutes before the sweeps."""
    late, early = sweeps.crossing(LINEAR_LEVEL), [each.crossing(MAPS_LEVEL) for each in records]
    return bool(early) and all(
        late is not None and age is not None and late - age >= PRINTED_LEAD for age in early
    )
