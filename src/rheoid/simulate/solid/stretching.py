"""A sheet or bar along any path of stretch or load."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rheoid.errors import InputError, SimulationWarning
from rheoid.measurements import Array
from rheoid.measurements.arguments import number, reals
from rheoid.measurements.display import frame, stretch_columns, summary
from rheoid.models.solids.law import Solid
from rheoid.simulate.fluid.block import Status
from rheoid.simulate.solid.engine import march
from rheoid.simulate.solid.loading import FURTHEST, NOMINAL, STRETCH, TRUE, follow, sheets

STEP = 0.004
KELVIN = 150, 1000
MOST_STEPS = 5_000_000
_CONTROLS = {"stretch": STRETCH, "stress": TRUE, "nominal_stress": NOMINAL}
_CAUSES = {Status.UNBOUNDED: "it flows without bound", Status.STALLED: "it cannot carry the load"}


@dataclass(frozen=True, eq=False)
class Stretched:
    """Arrays whose last axis is time, with true stresses. After a path fails they are NaN.

    `dissipation` is the energy lost so far in a unit of volume.
    """

    time: Array
    temperature: Array
    stretch_1: Array
    stretch_2: Array
    stress_1: Array
    stress_2: Array
    dissipation: Array
    status: NDArray[np.int64]

    @property
    def failure(self) -> str:
        causes = [cause for status, cause in _CAUSES.items() if (self.status == status).any()]
        return f"The material fails on the way: {'; '.join(causes)}." if causes else ""

    @property
    def columns(self) -> dict[str, Array]:
        """The arrays under the headers, and in the units, of a file of stretch tests."""
        return stretch_columns(self)

    def to_frame(self) -> Any:
        """The `columns` as a DataFrame. A batch's paths are numbered in `curve`."""
        return frame(self.columns, "curve")

    def _repr_html_(self) -> str:
        return self.to_frame()._repr_html_()

    def __repr__(self) -> str:
        return summary(self, self.columns, self.failure)


def stretch(
    material: Any,
    time: ArrayLike,
    temperature: ArrayLike,
    *,
    step: float = STEP,
    **imposed: ArrayLike,
) -> Stretched:
    """A solid's response from rest, in plane stress at constant volume. Temperature is in kelvin.

    In each direction, 1 and 2, impose one of `stretch_1`, `stress_1` (true) or `nominal_stress_1`,
    or nothing to leave it free. Values change linearly between times, and leading axes are a batch
    of paths. No step is a true strain of more than `step`.
    """
    if not (isinstance(material, Solid) or callable(getattr(material, "solid", None))):
        raise InputError(
            "Give a solid, such as result.material() or rheoid.solid_material('material.json')."
        )
    solid = material if isinstance(material, Solid) else material.solid()
    controls, histories = _checked(time, temperature, imposed)
    step = number("The step", step, 1e-6, 0.5)
    flat = histories.reshape(-1, *histories.shape[-2:])
    if controls.any():
        values, status = follow(solid, flat, controls, step)
    else:
        values, status = _march(solid, flat, step), np.full(len(flat), Status.OK.value)
    first, second, *rest = np.moveaxis(values.reshape(*histories.shape[:-1], -1), -1, 0)
    given = histories[..., 0], histories[..., 1], np.exp(first), np.exp(second)
    response = Stretched(*given, *rest, status=status.reshape(histories.shape[:-2]))  # type: ignore[misc]
    coverage = getattr(material, "coverage", None)
    said = material.cautions() if hasattr(material, "cautions") else []
    for message in filter(None, [*said, response.failure, coverage and coverage.caution(response)]):
        warnings.warn(message, SimulationWarning, stacklevel=2)
    return response


def _checked(
    time: ArrayLike, temperature: ArrayLike, imposed: dict[str, ArrayLike]
) -> tuple[np.ndarray, Array]:
    chosen = [[name for name in _CONTROLS if f"{name}_{axis}" in imposed] for axis in (1, 2)]
    if not 0 < len(imposed) == sum(map(len, chosen)) or max(map(len, chosen)) > 1:
        raise InputError(
            "In each direction, 1 and 2, give at most one of stretch_1, stress_1 and "
            "nominal_stress_1, and give at least one in all."
        )
    controls = np.array([_CONTROLS[each[0]] if each else TRUE for each in chosen])
    names = [f"{each[0]}_{axis}" if each else "" for axis, each in enumerate(chosen, 1)]
    values = [reals(name, imposed.get(name, 0.0)) for name in names]
    values = [reals("time", time), reals("temperature", temperature), *values]
    try:
        histories = np.stack(np.broadcast_arrays(*values), -1)
    except ValueError:
        raise InputError("Give a temperature and imposed values for each time.") from None
    if histories.ndim < 2 or not histories.size or not np.isfinite(histories).all():
        raise InputError("The path must be a list of numbers, with no NaN.")
    if np.any(np.diff(histories[..., 0]) < 0):
        raise InputError("Time runs backwards. Give the path in order.")
    if not KELVIN[0] <= histories[..., 1].min() <= histories[..., 1].max() <= KELVIN[1]:
        raise InputError(f"Give the temperature in kelvin, from {KELVIN[0]} to {KELVIN[1]}.")
    stretches = histories[..., 2:][..., controls == STRETCH]
    if np.any((stretches < np.exp(-FURTHEST)) | (stretches > np.exp(FURTHEST))):
        raise InputError("A stretch is the length over the first length: give 0.01 to 100.")
    return controls, histories


def _march(solid: Solid, histories: Array, step: float) -> Array:
    """With both stretches known, every step can be laid out beforehand."""
    starts = np.concatenate([histories[:, :1], histories[:, :-1]], axis=1)
    starts[:, 0, 2:] = 1
    moves = abs(histories - starts)[..., 2:] / np.minimum(histories, starts)[..., 2:]
    # A hold has no strain to measure it by, so it gets a share of steps by its length.
    waits = (histories - starts)[..., 0] / np.maximum(np.ptp(histories[..., 0], axis=1), 1e-300)[
        :, None
    ]
    counts = np.ceil(np.maximum(moves.sum(-1), waits) / step).astype(int).clip(1).ravel()
    if counts.sum() > MOST_STEPS:
        raise InputError("The paths need too many steps. Split them, or give a larger step.")
    last = counts.cumsum() - 1
    row = np.arange(len(counts)).repeat(counts)
    change = ((histories - starts).reshape(-1, 4) / counts[:, None])[row]
    at = histories.reshape(-1, 4)[row] - (last[row] - np.arange(len(row)))[:, None] * change
    ends, strains = last.reshape(len(histories), -1)[:, -1] + 1, np.log(at[:, 2:])
    states = np.zeros((len(histories), solid.states))
    path = sheets(strains), at[:, 1], change[:, 0], ends.copy(), states
    stress, lost = march(solid.law, solid.packed, *path, plane=True)
    return np.c_[strains, stress[:, :2], lost][last]
