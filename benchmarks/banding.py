"""The gap solver: against uniform shear, on the stress plateau, and against SciPy's BDF.

    uv run python benchmarks/banding.py

BDF integrates Johnson-Segalman's three moving components, written here from the literature, with
an analytic sparse Jacobian. It may use the half-period symmetry too. Each solver is given the
loosest tolerance, and BDF the fewest half cycles, that meet the error. Times are CPU times.
"""

import time
from functools import partial

import numpy as np
from scipy import sparse
from scipy.integrate import solve_ivp

from rheoid import Fluid
from rheoid.simulate import Gap, flow_curve, laos

ZETA, SOLVENT = 0.5, 0.05
BANDING = Fluid("lptt", 1, 1, SOLVENT, {"epsilon": 0, "zeta": ZETA})
STABLE = {
    "oldroyd-b": {},
    "giesekus": {"alpha": 0.3},
    "lptt": {"epsilon": 0.5, "zeta": 0.02},
    "eptt": {"epsilon": 0.2, "zeta": 0.0},
    "fene-p": {"L2": 50},
    "rolie-poly": {"z": 10, "beta_ccr": 0.8},
}
POINTS, ERROR = 64, 1e-5
TOLERANCES = np.geomspace(1e-3, 1e-8, 21)


def timed(job, repeats=1):
    best = np.inf
    for _ in range(repeats):
        start = time.process_time()
        result = job()
        best = min(best, time.process_time() - start)
    return result, best


def bdf_halves(gap, frequency, strain, tolerance):
    """Yield the wall stress over each half cycle from rest. G and lambda are 1."""
    n = gap.cells
    step = np.log1p(gap.curvature) / n
    faces = np.exp(step * np.arange(n + 1)) / gap.curvature  # radii, in gaps
    squares = faces[1:] * faces[:-1]
    share = (1 / squares) / (1 / squares).mean()  # of the mean stress
    difference = sparse.diags([-np.ones(n - 1), np.ones(n - 1)], [0, 1], (n - 1, n))
    diffusion = sparse.diags(-(gap.diffusion**2) / (squares * step**2)) @ difference.T @ difference
    linear = sparse.kron(sparse.eye(3), diffusion - sparse.eye(n), "csr")

    def local(t, y):
        xx, yy, xy = y.reshape(3, n)
        polymer = xy / (1 - ZETA)
        wall = polymer.mean() + SOLVENT * strain * frequency * np.cos(frequency * t)
        pull = (1 - ZETA / 2) * (1 + yy) - ZETA / 2 * (1 + xx)
        return wall, (share * wall - polymer) / SOLVENT, ((2 - ZETA) * xy, -ZETA * xy, pull)

    def slope(t, y):
        _, rate, by_rate = local(t, y)
        return linear @ y + (rate * np.array(by_rate)).ravel()

    def jacobian(t, y):
        # The wall stress joins every cell to every other, weakly. That part is dense: leave it out.
        _, rate, by_rate = local(t, y)
        xx, yy, xy = np.array(by_rate) / (-SOLVENT * (1 - ZETA))
        zero = np.zeros(n)
        bands = {
            2 * n: xx + (2 - ZETA) * rate,
            n: np.r_[zero, yy - ZETA * rate],
            0: np.r_[zero, zero, xy],
            -n: np.r_[zero, (1 - ZETA / 2) * rate],
            -2 * n: -ZETA / 2 * rate,
        }
        return (linear + sparse.diags(list(bands.values()), list(bands))).tocsc()

    y, times = np.zeros(3 * n), np.linspace(0, np.pi / frequency, POINTS // 2 + 1)
    while True:
        settings = {"jac": jacobian, "rtol": tolerance, "atol": tolerance}
        found = solve_ivp(slope, times[[0, -1]], y, "BDF", times, **settings).y.T
        yield np.array([local(t, each)[0] for t, each in zip(times[:-1], found, strict=False)])
        y = found[-1] * np.repeat([1, 1, -1], n)


def error(stress, exact):
    return abs(stress - exact[: len(stress)]).max() / abs(exact).max()


def race(frequency, strain, gap):
    cycle = partial(laos, BANDING, frequency, strain, points=POINTS, gap=gap)
    exact = cycle(tolerance=1e-9)
    rates = -np.diff(exact.velocity) / np.diff(exact.position)
    uneven = np.ptp(rates, axis=1).max() / (frequency * strain)
    print(f"De {frequency}, strain {strain}: rates range over {uneven:.2f} of the amplitude")
    for tolerance in TOLERANCES:
        ours, seconds = timed(partial(cycle, tolerance=tolerance), 3)
        if (miss := error(ours.stress, exact.stress)) < ERROR:
            break
    print(f"  rheoid at {tolerance:.0e}: error {miss:.1e}, {1e3 * seconds:.1f} ms")
    ours, default = timed(cycle, 3)
    print(f"  by default: error {error(ours.stress, exact.stress):.1e}, {1e3 * default:.1f} ms")
    for tolerance in TOLERANCES[TOLERANCES < ERROR / 3]:
        start, before = time.process_time(), np.inf
        for halves, stress in enumerate(bdf_halves(gap, frequency, strain, tolerance), 1):
            miss = error(stress, exact.stress)
            if miss < ERROR or halves == 60 or (miss < 1e-3 and miss > 0.9 * before):
                break
            before = miss
        theirs = time.process_time() - start
        if miss < ERROR:
            break
    print(f"  BDF at {tolerance:.0e}, {halves} half cycles: error {miss:.1e}, {theirs:.2f} s")
    print(f"  {theirs / seconds:.0f} times as fast, and {theirs / default:.0f} by default")


def stable():
    for model, parameters in STABLE.items():
        fluid, misses, times = Fluid(model, [1, 2], [1, 0.1], 0.05, parameters), [], []
        laos(fluid, 1, 1, gap=Gap())
        for test in (0.1, 50), (1, 0.01), (1, 5), (10, 3), (100, 1):
            ours, seconds = timed(partial(laos, fluid, *test, points=POINTS, gap=Gap()))
            uniform = laos(fluid, *test, points=POINTS, tolerance=1e-8)
            misses.append(error(ours.stress, uniform.stress))
            times.append(1e3 * seconds)
        print(f"{model}: worst error {max(misses):.1e}, {min(times):.0f} to {max(times):.0f} ms")


def plateau():
    rates = np.array([3, 4, 5, 6, 7])
    for cells in 50, 100, 200, 400:
        curve = flow_curve(BANDING, rates, gap=Gap(cells, 0.02))
        local = -np.diff(curve.velocity) / np.diff(curve.position)
        low, high = local[:, -1].mean(), local[:, 0].mean()
        lever, share = (rates - low) / (high - low), (local > (low + high) / 2).mean(1)
        print(
            f"{cells} cells: stress {curve.stress.min():.5f} to {curve.stress.max():.5f}, bands at "
            f"{low:.3f} and {high:.3f}, lever rule within {abs(lever - share).max():.3f}"
        )


if __name__ == "__main__":
    stable()
    plateau()
    for frequency, strain in (0.2, 25), (0.3, 20), (0.5, 12):
        race(frequency, strain, Gap(100, 0.02))
