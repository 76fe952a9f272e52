"""The test that `identify` would run next."""

from typing import Literal

from pydantic import PositiveFloat

from rheoid.results.stored import Stored


class Limits(Stored):
    """What the instrument can do. An extension rate of None means that there is no such fixture.

    `max_strain` bounds an amplitude, and the strain of a start-up. `max_hencky_strain` bounds a
    whole stroke, which is twice an amplitude.
    """

    min_frequency: PositiveFloat = 0.01
    max_frequency: PositiveFloat = 30.0
    max_strain: PositiveFloat = 10.0
    max_rate: PositiveFloat = 100.0
    max_stress: PositiveFloat = 1e4
    max_duration: PositiveFloat = 3600.0
    max_uniaxial_rate: PositiveFloat | None = None
    max_planar_rate: PositiveFloat | None = None
    max_hencky_strain: PositiveFloat = 3.0
    max_tensile_stress: PositiveFloat = 1e6


class Proposal(Stored):
    """A test, and what to expect of it.

    `rate` and `stress` are the largest reached. `strain` is a waveform's amplitude, or where
    a start-up ends. `separation` is the chance that it ends the tie, and `narrowing` the factor by
    which each loose parameter's interval should shrink, if the first-ranked model is right.
    """

    kind: Literal["waveform", "startup", "flow_curve"]
    flow: Literal["shear", "planar", "uniaxial"]
    rate: float
    strain: float | None
    angular_frequency: float | None
    duration: float
    stress: float
    separation: float | None
    narrowing: dict[str, float]


class NextTest(Stored):
    """`recommended` is None if no test within the limits is expected to help.

    `shear` and `extension` are the best of each, whether or not they help or there is a fixture.
    """

    message: str
    extension_message: str
    limits_message: str
    recommended: Proposal | None
    shear: Proposal | None
    extension: Proposal | None
    limits: Limits
