"""What every record has, and how it checks and freezes its fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar

import numpy as np

from rheoid.measurements.aliases import ZERO_CELSIUS, Array
from rheoid.measurements.arguments import one_of
from rheoid.measurements.checks import check_points, frozen, increasing, positive
from rheoid.measurements.display import headed, summary
from rheoid.measurements.origin import Geometry, Note, Reading, Source


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurement:
    """What every test has. Whatever the file does not say is None.

    `temperature` is in kelvin. `started` is the local time at which the test began, and `age` the
    sample's age then, in seconds.
    """

    kind: ClassVar[str]
    source: Source = field(default_factory=Source)
    temperature: float | None = None
    started: datetime | None = None
    age: float | None = None
    geometry: Geometry = field(default_factory=Geometry)
    notes: tuple[Note, ...] = ()
    readings: tuple[Reading, ...] = ()

    def __post_init__(self) -> None:
        self._set("temperature", positive(self.name, "temperature", self.temperature, "kelvin"))
        if self.age != 0:
            self._set("age", positive(self.name, "age", self.age, "seconds"))
        self._set("notes", tuple(self.notes))

    @property
    def name(self) -> str:
        return self.source.place or self.kind

    @property
    def arrays(self) -> Mapping[str, Array]:
        """What was measured at each point, by quantity."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def __repr__(self) -> str:
        facts = [self.source.place, getattr(self, "flow", ""), getattr(self, "reason", "")]
        if self.temperature:
            facts.append(f"{self.temperature - ZERO_CELSIUS:.4g} degC")
        if self.notes:
            facts.append(f"notes: {', '.join(note.code for note in self.notes)}")
        return summary(self, headed(**self.arrays), *facts)

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_frequency(self, stated: float | None) -> None:
        self._set("angular_frequency", positive(self.name, "angular_frequency", stated, "rad/s"))

    def _check_flow(self, flow: str, extension: str) -> None:
        one_of(f"{self.name}: the flow", flow, ("shear", extension))
        if flow == extension:  # plates and cones are for shear
            self._set("geometry", Geometry())

    def _freeze(self, *names: str, fewest: int) -> None:
        arrays = {name: frozen(self.name, name, getattr(self, name)) for name in names}
        check_points(self.name, arrays, fewest)
        if "time" in arrays:
            arrays["time"] = increasing(self.name, arrays["time"])
        for name, array in arrays.items():
            self._set(name, array)
