"""Whether x against age shows the paper's warning: x < 5 by MAPS, well before x < 3 by sweeps."""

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

    def below_from(self, level: float) -> float | None:
        """The age from which the interval stays below `level`."""
        stays = np.maximum.accumulate(self.high[::-1])[::-1] < level
        return float(self.ages[stays][0]) if stays.any() else None

    def crossing(self, level: float) -> float | None:
        """The same, but only if the interval was once wholly above."""
        return self.below_from(level) if np.any(self.low > level) else None

    def says(self, level: float) -> str:
        if (age := self.below_from(level)) is None:
            return f"{self.name}: does not end below {level}."
        early = ", ".join(f"{at:g}" for at in self.ages[(self.high < level) & (self.ages < age)])
        also = f", and also at {early} min" if early else ""
        doubt = ", but never clearly above it" if self.crossing(level) is None else ""
        return f"{self.name}: below {level} from {age:g} min{also}{doubt}."


def lead(sweeps: Track, records: Track) -> float:
    """Minutes by which the records cross before the sweeps, or NaN if either does not."""
    late, early = sweeps.crossing(LINEAR_LEVEL), records.crossing(MAPS_LEVEL)
    return np.nan if late is None or early is None else late - early
