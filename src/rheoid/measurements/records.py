"""One record type for each kind of test. Each checks and freezes the arrays that it is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar, Literal

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements.checks import Array, check_points, frozen, increasing, positive

ZERO_CELSIUS = 273.15


@dataclass(frozen=True)
class Note:
    """Something the user should know: a stable `code` for programs, a `message` for people."""

    code: str
    message: str


@dataclass(frozen=True)
class Source:
    """Where a test came from: the file, and the sheet or step within it."""

    file: str = ""
    step: str = ""


@dataclass(frozen=True)
class Reading:
    """How a column, counted from 1, was understood.

    `basis` says where the unit came from: `file`, `option`, `format`, `data` or `assumed`.
    """

    number: int
    header: str
    quantity: str | None
    unit: str | None
    basis: str | None
    used: bool


@dataclass(frozen=True)
class Geometry:
    """The measuring system, as far as the file describes it.

    Between parallel plates the strain grows with the radius: `radius_fraction` is where, from the
    centre to the rim, the reported strain is. `inertia` is that of the instrument and geometry,
    as stress per acceleration of strain (Pa s^2). `gap` is in metres.
    """

    kind: Literal["plate", "cone", "cylinder"] | None = None
    radius_fraction: float = 1.0
    gap: float | None = None
    inertia: float | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Measurement:
    """What every test has. Whatever the file does not say is None.

    `temperature` is in kelvin. `started` is the local time at which the test began, and `age` the
    sample's age then, in seconds.
    """

    kind: ClassVar[str]
    source: Source = Source()
    temperature: float | None = None
    started: datetime | None = None
    age: float | None = None
    geometry: Geometry = Geometry()
    notes: tuple[Note, ...] = ()
    readings: tuple[Reading, ...] = ()

    def __post_init__(self) -> None:
        self._set("temperature", positive(self.name, "temperature", self.temperature, "kelvin"))
        if self.age != 0:
            self._set("age", positive(self.name, "age", self.age, "seconds"))
        self._set("notes", tuple(self.notes))

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.source.file, self.source.step))) or self.kind

    @property
    def arrays(self) -> Mapping[str, Array]:
        """What was measured at each point, by quantity."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_frequency(self, stated: float | None) -> None:
        self._set("angular_frequency", positive(self.name, "angular_frequency", stated, "rad/s"))

    def _check_flow(self, flow: str, extension: str) -> None:
        if flow not in ("shear", extension):
            raise InputError(f"{self.name}: the flow is '{flow}'. Give 'shear' or '{extension}'.")
        if flow == extension:  # plates and cones are for shear
            self._set("geometry", Geometry())

    def _freeze(self, *names: str, fewest: int) -> None:
        arrays = {name: frozen(self.name, name, getattr(self, name)) for name in names}
        check_points(self.name, arrays, fewest)
        if "time" in arrays:
            arrays["time"] = increasing(self.name, arrays["time"])
        for name, array in arrays.items():
            self._set(name, array)


@dataclass(frozen=True, kw_only=True, eq=False)
class Waveform(Measurement):
    """An oscillatory record. `angular_frequency` is the file's own statement of it, if any.

    `reported` holds the instrument's own analysis of this record, by quantity and in SI units.
    In `planar` extension the strain is Hencky's, and the stress is the normal stress difference.
    """

    kind: ClassVar[str] = "waveform"
    time: Array
    strain: Array
    stress: Array
    angular_frequency: float | None = None
    reported: Mapping[str, float] = field(default_factory=dict)
    flow: Literal["shear", "planar"] = "shear"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_flow(self.flow, "planar")
        self._freeze("time", "strain", "stress", fewest=3)
        self._check_frequency(self.angular_frequency)


@dataclass(frozen=True, kw_only=True, eq=False)
class FrequencySweep(Measurement):
    """Linear moduli. `raw_phase`, in radians, is the phase before the inertia correction."""

    kind: ClassVar[str] = "frequency_sweep"
    angular_frequency: Array
    storage_modulus: Array
    loss_modulus: Array
    raw_phase: Array | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        phase = () if self.raw_phase is None else ("raw_phase",)
        self._freeze("angular_frequency", "storage_modulus", "loss_modulus", *phase, fewest=2)
        positive(self.name, "the lowest angular_frequency", self.angular_frequency.min(), "rad/s")


@dataclass(frozen=True, kw_only=True, eq=False)
class AmplitudeSweep(Measurement):
    """First-harmonic moduli at one frequency. `strain` and `stress` are amplitudes, if known."""

    kind: ClassVar[str] = "amplitude_sweep"
    storage_modulus: Array
    loss_modulus: Array
    strain: Array | None = None
    stress: Array | None = None
    angular_frequency: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        known = (name for name in ("strain", "stress") if getattr(self, name) is not None)
        self._freeze("storage_modulus", "loss_modulus", *known, fewest=2)
        self._check_frequency(self.angular_frequency)


@dataclass(frozen=True, kw_only=True, eq=False)
class TimeSweep(Measurement):
    """Moduli against time, at one frequency and temperature."""

    kind: ClassVar[str] = "time_sweep"
    time: Array
    storage_modulus: Array
    loss_modulus: Array
    angular_frequency: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._freeze("time", "storage_modulus", "loss_modulus", fewest=2)
        self._check_frequency(self.angular_frequency)


@dataclass(frozen=True, kw_only=True, eq=False)
class FlowCurve(Measurement):
    """Steady shear stress against shear rate."""

    kind: ClassVar[str] = "flow_curve"
    shear_rate: Array
    stress: Array

    def __post_init__(self) -> None:
        super().__post_init__()
        self._freeze("shear_rate", "stress", fewest=2)


@dataclass(frozen=True, kw_only=True, eq=False)
class Startup(Measurement):
    """Flow from rest, begun at time zero, with the rate as measured at each time.

    In `uniaxial` extension, `shear_rate` is the Hencky rate and `stress` the true tensile stress.
    """

    kind: ClassVar[str] = "startup"
    time: Array
    shear_rate: Array
    stress: Array
    flow: Literal["shear", "uniaxial"] = "shear"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_flow(self.flow, "uniaxial")
        self._freeze("time", "shear_rate", "stress", fewest=3)
        if self.time[0] < 0:
            raise InputError(
                f"{self.name}: time begins at {self.time[0]:g} s. "
                "Count time from the start of shearing, and leave out the points before it."
            )


@dataclass(frozen=True, kw_only=True, eq=False)
class Stretch(Measurement):
    """A sheet or bar stretched from rest, with true stresses. Its volume is taken as constant.

    A uniaxial test has a `stretch_2` of 1 / sqrt(`stretch_1`) and a `stress_2` of zero. `stress_2`
    is None where a held or stretched width carried a load that was not measured.
    """

    kind: ClassVar[str] = "stretch"
    time: Array
    stretch_1: Array
    stretch_2: Array
    stress_1: Array
    stress_2: Array | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        second = () if self.stress_2 is None else ("stress_2",)
        self._freeze("time", "stretch_1", "stretch_2", "stress_1", *second, fewest=3)
        positive(
            self.name, "the least stretch", min(self.stretch_1.min(), self.stretch_2.min()), ""
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Other(Measurement):
    """A table that was read but is none of the above. `reason` says what it is or lacks."""

    kind: ClassVar[str] = "other"
    columns: Mapping[str, Array] = field(default_factory=dict)
    reason: str = ""

    @property
    def arrays(self) -> Mapping[str, Array]:
        return self.columns

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("columns", {k: frozen(self.name, k, v) for k, v in self.columns.items()})
