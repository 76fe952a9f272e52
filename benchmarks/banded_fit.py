"""Fits to banded data: the uniform fit's bias, the resolved fit's error, and what each costs.

Run with any of `recovery`, `check`, `shampoo` and `train`, or with none for all.
"""

import sys
import time
from pathlib import Path

import numpy as np

import rheoid
from rheoid import Fluid, FrequencySweep, Waveform, simulate
from rheoid.workflows.gaps import gap_settings

SHAMPOO = Path(__file__).resolve().parents[2] / "shared" / "data" / "shampoo"
TESTS = (0.3, 10), (1, 1), (1, 5), (3, 3)  # rad/s and strain
BANDING = [
    Fluid("lptt", [100], [1], 3, {"epsilon": 0.02, "zeta": 0.3}),
    Fluid("giesekus", [100], [1], 0.5, {"alpha": 0.85}),
    Fluid("rolie-poly", [100], [1], 0.3, {"z": 100, "beta_ccr": 0.1}),
]
STABLE = Fluid("giesekus", [100], [1], 3, {"alpha": 0.3})


def records(fluid, gap, noise=0.005):
    rng = np.random.default_rng(0)
    frequencies = np.geomspace(0.03, 300, 25)
    modulus = fluid.solvent_viscosity * 1j * frequencies + 100j * frequencies / (
        1 + 1j * frequencies
    )
    storage, loss = np.array([modulus.real, modulus.imag]) * rng.lognormal(0, noise, (2, 25))
    made = [
        FrequencySweep(angular_frequency=frequencies, storage_modulus=storage, loss_modulus=loss)
    ]
    for frequency, strain in TESTS:
        stress = np.tile(simulate.laos(fluid, frequency, strain, points=256, gap=gap).stress, 3)
        if np.isnan(stress).any():
            print(f"Left out: no cycle repeats at {frequency} rad/s and a strain of {strain}")
            continue
        stress += noise * abs(stress).max() * rng.standard_normal(len(stress))
        clock = (200 + np.arange(len(stress)) / 256) * 2 * np.pi / frequency
        made.append(Waveform(time=clock, strain=strain * np.sin(frequency * clock), stress=stress))
    return made


def timed(data, **options):
    """The result, its processor time, and the part of that spent on banding."""
    marks = {}
    start = time.process_time()
    result = rheoid.identify(
        data,
        progress=lambda stage: marks.setdefault(stage.split()[0], time.process_time()),
        **options,
    )
    return result, time.process_time() - start, marks["Predicting"] - marks["Checking"]


def errors(result, truth):
    found = next(each for each in result.ranking if each.model == truth.model.name).fluid()
    pairs = {name: (found.parameters[name], each) for name, each in truth.parameters.items()}
    for name in "zero_shear_viscosity", "mean_relaxation_time", "solvent_viscosity":
        pairs[name] = getattr(found, name), getattr(truth, name)
    return ", ".join(f"{name} {got / true - 1:+.1%}" for name, (got, true) in pairs.items())


def recovery():
    for truth in BANDING:
        data = records(truth, gap_settings(None, None).gap())
        for choice in "never", "auto":
            result, total, spent = timed(data, banding=choice)
            best = result.ranking[0]
            print(
                f"{truth.model.name}, {choice}: {best.model} first with {len(best.modes)} modes, "
                f"{result.verdict.kind}, {result.banding.status}, nrmse {best.nrmse:.4f}; "
                f"{errors(result, truth)}; {spent:.1f} of {total:.1f} s"
                + ", cut short"
                * result.banding.cut_short,
                flush=True,
            )


def check():
    data = records(STABLE, None)
    timed(data)  # loads the kernels
    result, total, spent = timed(data)
    print(f"stable, {result.banding.status}: the check takes {spent:.2f} of {total:.2f} s")


def shampoo():
    files = [SHAMPOO / "saos.xlsx", SHAMPOO / "laos.xlsx"]
    for choice in "never", "auto":
        result, total, spent = timed(files, temperature=10, banding=choice)
        print(f"shampoo, {choice}: {spent:.1f} of {total:.1f} s. {result.banding.message}")
        for each in result.ranking[:3]:
            values = {name: round(p.value, 3) for name, p in each.parameters.items()}
            print(f"  {each.model} {each.weight:.2f}, nrmse {each.nrmse:.4f}, {values}", flush=True)


def train():
    start = time.process_time()
    (estimator,) = rheoid.train("giesekus", banding=True)
    print(f"train: {time.process_time() - start:.0f} s, {estimator.options}")
    for name, each in estimator.parameters.items():
        print(f"  {name}: R2 {each.noisy.r2:.3f}, coverage {each.noisy.coverage:.0%}")


if __name__ == "__main__":
    for job in sys.argv[1:] or ["recovery", "check", "shampoo", "train"]:
        globals()[job]()
