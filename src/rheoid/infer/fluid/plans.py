"""Tests that have not been run, as the targets that they would become."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from rheoid.infer.fluid.curves import FlowCurveTarget
from rheoid.infer.fluid.cycles import CycleTarget
from rheoid.infer.fluid.histories import startup_target
from rheoid.infer.fluid.target import TOLERANCE, Target
from rheoid.infer.series import scatter
from rheoid.measurements import Array, FlowCurve, Geometry, Startup, Waveform
from rheoid.signals import Harmonics, Oscillation
from rheoid.simulate.fluid.drive import Drive
from rheoid.simulate.fluid.engine import Run
from rheoid.simulate.fluid.geometry import radial_rule
from rheoid.simulate.fluid.modes import Modes
from rheoid.simulate.periodic import cycle_run, whole_cycle
from rheoid.simulate.steady import steady_stresses

Flow: TypeAlias = Literal["shear", "planar", "uniaxial"]

SAMPLES = 128  # in a cycle, or a start-up
HARMONICS = 63
RATES = np.geomspace(0.01, 1, 11)  # of a flow curve, over its highest
STEADY_NOISE = 0.01  # at least, in each of its points: a waveform's noise is no guide to it


@dataclass(frozen=True)
class Noise:
    """The standard error of a harmonic over the amplitude, and the change from cycle to cycle."""

    stress: float
    strain: float = 0.0
    drift: float = 0.0

    @classmethod
    def of(cls, targets: Sequence[Target]) -> "Noise":
        """That of the typical waveform or, with none, of the typical start-up."""
        rows = [
            (
                np.median(found.stress.errors[:9]) / found.stress_amplitude,
                np.median(found.strain.errors[:9]) / found.strain_amplitude,
                found.drift,
            )
            for target in targets
            if (found := target.oscillation)
        ]
        others = [
            (scatter(r.time, r.stress) / abs(r.stress).max() * np.sqrt(2 / len(r.time)), 0, 0)
            for target in targets
            if isinstance(r := target.measurement, Startup)
        ]
        return cls(*np.median(np.array(rows or others or [(1e-3, 0, 0)]), axis=0))

    @property
    def sample(self) -> float:
        """The relative noise that gives SAMPLES points the same worth."""
        return self.stress * np.sqrt(SAMPLES / 2)


@dataclass(frozen=True)
class Plan:
    """`rate` is the highest. `strain` is a waveform's amplitude, or where a start-up ends."""

    kind: Literal["waveform", "startup", "flow_curve"]
    flow: Flow
    rate: float
    strain: float
    duration: float

    @property
    def frequency(self) -> float:
        return self.rate / self.strain

    def gentler(self) -> "Plan":
        """The same waveform or start-up, at half the rate and strain."""
        return replace(self, rate=self.rate / 2, strain=self.strain / 2)

    def rehearse(
        self, modes: Modes, noise: Noise, geometry: Geometry
    ) -> tuple[Target, float] | None:
        """The target that one fluid would give, and its peak stress. None if it cannot be run."""
        geometry = geometry if self.flow == "shear" else Geometry()
        axis, stress = self._response(modes, geometry)
        if not np.isfinite(peak := float(abs(stress).max())):
            return None
        if self.kind == "waveform":
            return self._cycle(axis, stress, noise, geometry), peak
        # These targets find their noise in the record.
        errors = np.random.default_rng(0).standard_normal(len(axis))
        errors /= scatter(np.arange(len(axis), dtype=float), errors)
        if self.kind == "flow_curve":
            stress = stress * np.exp(max(noise.sample, STEADY_NOISE) * errors)
            return FlowCurveTarget(
                FlowCurve(shear_rate=axis, stress=stress, geometry=geometry)
            ), peak
        record = Startup(
            time=axis,
            shear_rate=np.full(len(axis), self.rate),
            stress=stress + peak * noise.sample * errors,
            flow="shear" if self.flow == "shear" else "uniaxial",
            geometry=geometry,
        )
        return startup_target(record), peak

    def _response(self, modes: Modes, geometry: Geometry) -> tuple[Array, Array]:
        """The times or rates, and the stress that the instrument would report."""
        gains, weights = radial_rule(geometry)
        if self.kind == "flow_curve":
            rates = self.rate * RATES
            steady = steady_stresses(modes, "shear", np.outer(gains, rates).reshape(-1))[0]
            return rates, weights @ steady[:, 0, 0].reshape(len(gains), -1)
        if self.kind == "startup":
            time = np.linspace(0, self.duration, SAMPLES + 1)
            run = Run(self.flow, Drive.constant(self.rate), time, TOLERANCE, columns=1)
            return time[1:], weights @ modes.under_rate(run, gains)[0][:, 0, 0, 1:]
        sine = np.array([0, -1j * self.strain])
        run = cycle_run(self.flow, self.frequency, sine, SAMPLES, TOLERANCE, 1)
        cycles = whole_cycle(run, modes.under_rate(run, gains)[0])[:, 0, 0]
        return np.arange(SAMPLES) * run.stops[1], weights @ cycles

    def _cycle(self, time: Array, stress: Array, noise: Noise, geometry: Geometry) -> Target:
        def harmonics(series: np.ndarray, error: float) -> Harmonics:
            errors = np.full(HARMONICS, error * abs(series[0]))
            return Harmonics(self.frequency, 0.0, series, errors, 0.0)

        strain = harmonics(-1j * self.strain * np.eye(HARMONICS)[0], noise.strain)
        found = Oscillation(
            angular_frequency=self.frequency,
            control="strain",
            window=slice(0, SAMPLES),
            cycles=1,
            settled=True,
            drift=noise.drift,
            from_rest=False,
            strain=strain,
            stress=harmonics(np.fft.rfft(stress)[1 : HARMONICS + 1] * 2 / SAMPLES, noise.stress),
        )
        record = Waveform(
            time=time,
            strain=self.strain * np.sin(self.frequency * time),
            stress=stress,
            flow="shear" if self.flow == "shear" else "planar",
            geometry=geometry,
        )
        return CycleTarget(record, found)
