"""A test, reduced to the independent numbers that it holds."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from rheoid.measurements import Array, Measurement
from rheoid.models import Fluid
from rheoid.signals import Oscillation
from rheoid.simulate import Gap
from rheoid.simulate.fluid.engine import Run
from rheoid.simulate.fluid.geometry import radial_rule
from rheoid.simulate.fluid.modes import Modes
from rheoid.simulate.gap import banding

TOLERANCE = 3e-5  # of the simulations in a fit
FINEST = 1e-4  # no value is trusted more closely than this, relative to its test's size
GENTLE = 0.3  # an elastic strain too small to band
SHOWN = 400  # samples to plot


@dataclass(frozen=True, eq=False)
class Comparison:
    """One fluid against one test: the RMS error over the RMS stress, and curves to plot.

    `nrmse` is against the record with its sample-to-sample noise averaged out, and `raw_nrmse`
    against the samples. The curves are at the target's `shown` rows.
    """

    nrmse: float
    raw_nrmse: float
    curves: dict[str, Array]


class Target(ABC):
    """`observed` is in units of the noise, and `shape` is as `Likelihood` takes it.

    `rates` and `viscosities` give the test's scales. `shown` and `left_out` are for plotting.
    With a `gap`, the flow is simulated across it, and is otherwise taken as uniform.
    """

    nonlinear = True
    sound = True  # whether the test is what it is simulated as
    oscillation: Oscillation | None = None
    cycles: float | None = None
    gap: Gap | None = None
    run: Run
    rates: Array
    viscosities: Array
    shown: dict[str, Array]

    def __init__(
        self, measurement: Measurement, values: Array, noise: Array, error: Array, sizes: Array
    ) -> None:
        """`error` is the covariance that a model error of 100% would give `values`.

        `noise` is their standard errors, or their covariance.
        `sizes` are what each misfit is relative to.
        """
        self.measurement = measurement
        self.left_out: dict[str, Array] = {}
        covariance = noise if noise.ndim == 2 else np.diag(noise**2)
        self.values, self._noise, self._sizes = values, np.sqrt(np.diag(covariance)), sizes
        root = np.linalg.cholesky(covariance)
        to_noise = np.linalg.inv(root).T
        shape, directions = np.linalg.eigh(to_noise.T @ error @ to_noise)
        self.shape, self._whitening = np.maximum(shape, 0), to_noise @ directions
        self.log_norm = -float(np.log(np.diag(root)).sum())  # what `Likelihood` leaves out
        self.observed = values @ self._whitening

    @property
    def flow(self) -> str:
        return getattr(self.measurement, "flow", "shear")

    @property
    def sheared(self) -> bool:
        return self.nonlinear and self.flow == "shear"

    def across(self, gap: Gap) -> Self:
        """The same test, simulated with the gap resolved."""
        resolved = copy(self)
        resolved.gap = gap
        return resolved

    def may_band(self, fluid: Fluid) -> bool:
        """False if the test is too gentle to take any of the fluid's modes far from rest."""
        if not self.sheared:
            return False
        time = float(fluid.relaxation_times.max())
        if found := self.oscillation:
            deborah = found.angular_frequency * time
            return bool(found.strain_amplitude * deborah / np.hypot(1, deborah) > GENTLE)
        return bool(abs(self.shown["shear_rate"]).max() * time > GENTLE)

    def bands(self, fluid: Fluid, gap: Gap) -> bool:
        """Whether one fluid would band in this test, where the strain is greatest."""
        return self.may_band(fluid) and bool(self.departure(fluid, gap)[0] > 0)

    def departure(self, fluid: Fluid, gap: Gap) -> Array:
        """How far each fluid of a batch is from uniform shear: zero if it does not band."""
        rim = radial_rule(self.measurement.geometry)[0].max()
        return banding(Modes(fluid), self.run, gap, rim)

    def oscillates(self, found: Oscillation, cycles: float) -> None:
        self.oscillation, self.cycles = found, cycles
        self.rates = found.angular_frequency * np.array([1, max(1, found.strain_amplitude)])
        viscosity = found.stress_amplitude / found.strain_amplitude / found.angular_frequency
        self.viscosities = np.full(2, viscosity)

    @abstractmethod
    def simulate(self, modes: Modes) -> Array:
        """Each fluid's counterpart of `values`, as rows."""

    @abstractmethod
    def compare(self, modes: Modes) -> Comparison: ...

    def reported(self, modes: Modes, run: Run) -> Array:
        """The stress[fluid, stop] that the instrument would report, in this test's geometry."""
        gains, weights = radial_rule(self.measurement.geometry)
        stresses = modes.with_gap(self.gap).under_rate(run, gains)[0]
        return np.einsum("g,gfs->fs", weights, stresses[:, :, 0])

    def predict(self, modes: Modes) -> Array:
        return self.whiten(self.simulate(modes))

    def whiten(self, values: Array) -> Array:
        return values @ self._whitening

    def misfit(self, modes: Modes) -> float:
        """One fluid's relative error, less what noise explains."""
        return self._relative((self.simulate(modes)[0] - self.values) ** 2 - self._noise**2)

    def distance(self, one: Modes, other: Modes) -> float:
        """How far apart two fluids are in this test, on the same scale as `misfit`."""
        return self._relative((self.simulate(one)[0] - self.simulate(other)[0]) ** 2)

    def _relative(self, squares: Array) -> float:
        share = np.sum(squares / self._sizes**2) / np.sum((self.values / self._sizes) ** 2)
        return float(np.sqrt(np.maximum(share, 0))) if np.isfinite(share) else np.inf


def is_exact(targets: Sequence[Target], modes: Modes) -> bool:
    """Whether noise alone explains one fluid's residuals, in most of the tests."""
    squares = [np.mean((target.predict(modes) - target.observed) ** 2) for target in targets]
    return bool(np.median(squares) < 3)


def nrmse(model: Array, data: Array) -> float:
    return float(np.linalg.norm(model - data) / np.linalg.norm(data))


def smooth(positions: Array, length: float) -> Array:
    """The correlation of errors that change over this length."""
    return np.exp(-0.5 * (np.subtract.outer(positions, positions) / length) ** 2)


def scatter(x: Array, y: Array) -> float:
    """The noise in y, from how each point misses the cubic through its four neighbours."""
    if len(x) < 7:
        return 0.0
    xs, ys = (np.lib.stride_tricks.sliding_window_view(each, 5) for each in (x, y))
    gaps = (xs[:, :, None] - xs[:, None, :]) / (xs[:, -1] - xs[:, 0])[:, None, None] + np.eye(5)
    weights = 1 / gaps.prod(-1)
    misses = abs((weights * ys).sum(1)) / np.linalg.norm(weights, axis=1)
    return float(np.sqrt(np.mean(np.minimum(misses, 5 * np.median(misses)) ** 2)))


def thinned(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spread rows."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def bin_means(values: Array, edges: np.ndarray) -> Array:
    """The mean of the rows from each edge to the next."""
    return np.add.reduceat(values, edges[:-1]) / np.diff(edges)
