"""A trained estimator: what it is for, how good it is, and its numbers."""

import base64
import zlib
from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from rheoid.results.stored import Stored


class Range(Stored):
    low: float
    high: float
    log: bool = False


class PipkinPoint(Stored):
    """An oscillatory test. De and Wi are based on the mean relaxation time."""

    flow: Literal["shear", "planar"] = "shear"
    deborah: PositiveFloat
    weissenberg: PositiveFloat

    @property
    def strain(self) -> float:
        return self.weissenberg / self.deborah


class Protocol(Stored):
    """The tests that every sample is given.

    `spectrum` is each mode's share of the polymer's viscosity, and its time over the mean time.
    Between plates, `radius_fraction` says where the reported strain is. A test's features are
    e_1, v_1, e_3, v_3 and so on up to `order`.
    """

    kind: Literal["laos"] = "laos"
    tests: list[PipkinPoint] = Field(min_length=1)
    spectrum: list[tuple[PositiveFloat, PositiveFloat]] = [(1.0, 1.0)]
    radius_fraction: PositiveFloat | None = None
    order: int = Field(default=21, ge=1)
