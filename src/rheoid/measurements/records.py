"""One record type for each kind of test. Each checks and freezes the arrays that it is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from rheoid.errors import InputError
from rheoid.measurements.aliases import Array
from rheoid.measurements.checks import frozen, positive
from rheoid.measurements.measurement import Measurement


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FlowCurve(Measurement):
    """Steady shear stress against shear rate."""

    kind: ClassVar[str] = "flow_curve"
    shear_rate: Array
    stress: Array

    def __post_init__(self) -> None:
        super().__post_init__()
        self._freeze("shear_rate", "stress", fewest=2)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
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
        least = min(self.stretch_1.min(), self.stretch_2.min())
        positive(self.name, "the least stretch", least, "lengths over the first length")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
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
