"""What a simulation returns."""

import warnings
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rheoid.errors import InputError, SimulationWarning
from rheoid.measurements import Array
from rheoid.models import Fluid, Glass
from rheoid.simulate.fluid.block import Status
from rheoid.simulate.gap.settings import Gap
from rheoid.simulate.gap.solver import positions

TOLERANCE = 1e-5

_CAUSES = {
    Status.UNBOUNDED: "the response grows without bound",
    Status.STALLED: "the solver could not hold its error",
    Status.UNSETTLED: "the response does not settle",
}


class Stored(Protocol):
    def fluid(self) -> Fluid: ...


def as_fluid(material: Fluid | Stored) -> Fluid:
    if isinstance(material, Glass):
        raise InputError("A Glass is simulated only in oscillatory shear. Use saos, laos or maps.")
    return material if isinstance(material, Fluid) else material.fluid()


@dataclass(frozen=True, eq=False)
class Response:
    """Arrays whose last axis is time (for a steady flow, rate), after the batch's axes.

    `stress` is the shear stress, or the tensile stress in extension. What was imposed has no batch
    axes. `status` has one entry for each run, and a failed run's values are NaN.

    With a gap, `stress` is the moving wall's. `position` runs from that wall (0) to the other (1),
    and `velocity[..., time, position]` is over the gap's width, so in 1/s.
    """

    flow: str
    rate: Array
    stress: Array
    n1: Array
    n2: Array
    status: NDArray[np.int64]
    time: Array | None = None
    strain: Array | None = None
    position: Array | None = None
    velocity: Array | None = None

    def __post_init__(self) -> None:
        if self.failed.any():
            warnings.warn(self.failure, SimulationWarning, stacklevel=4)

    @property
    def failed(self) -> NDArray[np.bool_]:
        return self.status != Status.OK

    @property
    def failure(self) -> str:
        """Why runs failed, or nothing if none did."""
        causes = [cause for status, cause in _CAUSES.items() if (self.status == status).any()]
        count = f"{self.failed.sum()} of {self.status.size} runs" if self.status.ndim else "The run"
        return f"{count} failed: {'; '.join(causes)}." if causes else ""

    @property
    def viscosity(self) -> Array:
        return self.stress / self.rate


def profile(fluid: Fluid, gap: Gap | None, velocity: Array | None) -> dict[str, Array]:
    """A response's fields for velocity[fluid, time, position], if there is one."""
    if gap is None or velocity is None:
        return {}
    shaped = velocity.reshape(*fluid.shape, *velocity.shape[-2:])
    return {"position": positions(gap), "velocity": shaped}


def check_gap(gap: Gap | None, flow: str, stress_control: bool) -> None:
    if gap is not None and not isinstance(gap, Gap):
        raise InputError("Give `gap` as a rheoid.simulate.Gap, such as Gap(cells=64).")
    if gap and (flow != "shear" or stress_control):
        raise InputError(
            "The gap is resolved only in shear with an imposed strain or rate. "
            "Impose one of those, or leave the gap out."
        )


def positive(name: str, given: ArrayLike) -> Array:
    values = np.array(given, dtype=float)
    if not (values.size and np.all((values > 1e-30) & (values < 1e30))):
        raise InputError(f"The {name} must be positive and finite.")
    return values


def samples(name: str, given: ArrayLike, count: int | None = None) -> Array:
    values = np.array(given, dtype=float)
    if values.ndim != 1 or len(values) < 2 or not np.isfinite(values).all():
        raise InputError(f"The {name} must be a list of at least two numbers, with no NaN.")
    if count not in (None, len(values)):
        raise InputError(f"The {name} has {len(values)} values for {count} times. Give one each.")
    return values


def checked(tolerance: float) -> float:
    if not 1e-11 <= tolerance <= 1e-2:
        raise InputError("The tolerance must be from 1e-11 to 1e-2.")
    return float(tolerance)
