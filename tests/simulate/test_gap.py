"""The gap solver against uniform shear, closed forms and an independent integration."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from rheoid import Fluid
from rheoid.errors import InputError
from rheoid.simulate import Gap, flow_curve, history, laoe, laos, saos, startup
from rheoid.simulate.fluid.modes import Modes
from rheoid.simulate.gap import banding, velocities
from rheoid.simulate.periodic import cycle_run


def johnson_segalman(solvent=0.05, zeta=0.5):
    return Fluid("lptt", 1, 1, solvent, {"epsilon": 0, "zeta": zeta})


def error(found, exact):
    return abs(found - exact).max() / abs(exact).max()


def local_rates(response):
    return -np.diff(response.velocity) / np.diff(response.position)


def sine(frequency, strain, flow="shear"):
    return cycle_run(flow, frequency, np.array([0, -1j * strain]), 32, 1e-5)


@pytest.mark.parametrize("solvent", [0, 0.05])
@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        ("oldroyd-b", {}),
        ("giesekus", {"alpha": 0.3}),
        ("lptt", {"epsilon": 0.5, "zeta": 0.02}),
        ("eptt", {"epsilon": 0.2, "zeta": 0}),
        ("fene-p", {"L2": 50}),
        ("rolie-poly", {"z": 10, "beta_ccr": 0.8}),
    ],
)
def test_a_stable_material_gives_the_uniform_answer(model, parameters, solvent):
    fluid = Fluid(model, [1, 2, 2], [1, 0.1, 0.003], solvent, parameters)
    phase = np.arange(32) * np.pi / 16
    lopsided, time = 3 * np.sin(phase) + 0.3 * np.cos(2 * phase), np.linspace(0, 4, 30)
    for test in (
        lambda **how: laos(fluid, 1, 5, points=32, **how),
        lambda **how: laos(fluid, 3, lopsided, points=32, **how),
        lambda **how: startup(fluid, 4, time, **how),
        lambda **how: history(fluid, time, strain=time**2, **how),
    ):
        resolved, uniform = test(gap=Gap()), test(tolerance=1e-8)
        assert error(resolved.stress, uniform.stress) < 1e-5
        assert error(resolved.n1, uniform.n1) < 1e-5
        assert error(resolved.velocity, np.outer(uniform.rate, 1 - resolved.position)) < 1e-3
    rates = [0.01, 1, 10]
    assert flow_curve(fluid, rates, gap=Gap()).stress == pytest.approx(
        flow_curve(fluid, rates).stress, rel=1e-5
    )


def test_johnson_segalman_has_a_plateau_and_obeys_the_lever_rule_on_any_mesh():
    rates, plateaus = np.array([3, 4, 5, 6]), []
    for cells in 100, 200:
        curve = flow_curve(johnson_segalman(), rates, gap=Gap(cells, 0.02))
        plateaus.append(curve.stress.mean())
        assert np.ptp(curve.stress) < 1e-3 * plateaus[-1]
        # The uniform flow curve, rate / (1 + 0.75 rate^2) + 0.05 rate, meets the plateau thrice.
        low, _, high = np.sort(np.roots([0.0375, -0.75 * plateaus[-1], 1.05, -plateaus[-1]]))
        local = local_rates(curve)
        # At the walls, since the rate overshoots beside the interface.
        assert local[:, -1] == pytest.approx(low, rel=5e-3)
        assert local[:, 0] == pytest.approx(high, rel=5e-3)
        share = (local > (low + high) / 2).mean(1)
        assert share == pytest.approx((rates - low) / (high - low), abs=0.02)
    assert plateaus[0] == pytest.approx(plateaus[1], rel=1e-3)


def test_a_banded_cycle_is_the_one_that_waiting_finds():
    cells, rate = 16, lambda t: 5 * np.cos(0.1 * t)
    share = 1.01 ** (-2 * np.arange(cells) / cells)

    def slope(t, y):
        xx, yy, xy = state = y.reshape(3, cells)
        local = (share / share.mean() * (2 * xy.mean() + 0.05 * rate(t)) - 2 * xy) / 0.05
        spread = np.diff(np.pad(state, ((0, 0), (1, 1)), "edge"), 2) * (0.05 * cells) ** 2
        spread *= share * (0.01 / np.log(1.01)) ** 2 / 1.01 ** (1 / cells)
        flow = local * np.array([1.5 * xy, -0.5 * xy, 0.5 + 0.75 * yy - 0.25 * xx])
        return (flow - state + spread).ravel()

    found = laos(johnson_segalman(), 0.1, 50, points=32, gap=Gap(cells, 0.05, 0.01))
    time = found.time + 40 * np.pi
    y = solve_ivp(slope, (0, time[-1]), np.zeros(3 * cells), "LSODA", time, rtol=1e-8, atol=1e-10).y
    assert error(found.stress, 2 * y[-cells:].mean(0) + 0.05 * rate(time)) < 1e-5
    assert error(found.stress, laos(johnson_segalman(), 0.1, 50, points=32).stress) > 0.05


def test_bands_may_break_the_symmetry_of_the_cycle():
    fluid = johnson_segalman(0.054, 0.3)
    found = laos(fluid, 0.65, 5.2, points=32, gap=Gap())
    phase = np.arange(30 * 32) * np.pi / 16
    waited = history(fluid, phase / 0.65, rate=3.38 * np.cos(phase), gap=Gap()).stress[-32:]
    assert min(error(each, waited) for each in (found.stress, -np.roll(found.stress, 16))) < 1e-4
    assert error(found.stress[:16], -found.stress[16:]) > 0.01
    half = Modes(fluid, gap=Gap()).under_rate(sine(0.65, 5.2))[0][0, 0, 0, :-1]
    assert error(half, (found.stress[:16] - found.stress[16:]) / 2) < 1e-4
    assert banding(Modes(johnson_segalman()), sine(1, 5), Gap()) > 1


def test_inertia_gives_the_damped_shear_wave():
    fluid, frequency, width = Fluid("oldroyd-b", 10, 0.1, 0.05), 30, 0.01
    _, storage, loss = saos(fluid, [frequency])
    wave = frequency * width * np.sqrt(1000 / (storage + 1j * loss))
    misses = []
    for cells in 64, 128:
        gap = Gap(cells, 0, 0, 1000, width)
        found = laos(fluid, frequency, 0.01, points=32, tolerance=1e-7, gap=gap)
        strain = -0.01j * np.exp(1j * frequency * found.time)
        shape = np.sin(wave * (1 - found.position)) / np.sin(wave)
        assert error(found.velocity, np.outer(1j * frequency * strain, shape).real) < 1e-3
        stress = (storage + 1j * loss) * wave / np.tan(wave) * strain
        misses.append(error(found.stress, stress.real))
    assert misses[1] < 1e-4
    assert misses[0] / misses[1] == pytest.approx(4, rel=0.1)


def test_a_sudden_start_diffuses_momentum():
    time, n = np.array([0.02, 0.1, 1]), np.arange(1, 50)[:, None]
    gap = Gap(128, 0, 0, 1000, 1e-3)
    found = startup(Fluid("oldroyd-b", 1e-9, 1, 1e-3), 1, time, gap=gap)
    exact = 1e-3 * (1 + 2 * np.exp(-((n * np.pi) ** 2) * time).sum(0))
    assert found.stress == pytest.approx(exact, rel=3e-4)


def test_curvature_gives_circular_couette_flow():
    found = flow_curve(Fluid("oldroyd-b", 1, 1, 0.1), [2], gap=Gap(32, 0, 0.5))
    radius = 2 + found.position
    spin = 2 * np.log(1.5)  # the mean rate is the angular velocity over the log of the radii
    exact = spin * (9 / radius - radius) / (9 / 4 - 1)
    assert error(found.velocity[0], exact) < 1e-6
    assert found.stress == pytest.approx(2.2)


def test_a_banded_response_is_smooth_in_the_parameters():
    fluid = johnson_segalman(zeta=0.5 * (1 + 1e-3 * np.arange(-2, 3)))
    slopes = np.diff(laos(fluid, 0.1, 50, points=32, gap=Gap()).stress, axis=0)
    assert error(slopes, slopes.mean(0)) < 0.05


def test_banding_picks_out_the_unstable_fluids():
    fluid, run = johnson_segalman([0.5, 0.05, 0]), sine(0.1, 50)
    found = banding(Modes(fluid), run, Gap())
    assert found[0] == 0
    assert 1 < found[1] < found[2]
    position, velocity = velocities(fluid, run, Gap())
    assert velocity.shape == (3, len(run.stops), len(position))


def test_gains_scale_the_drive_and_extension_ignores_the_gap():
    fluid = johnson_segalman([0.5, 0.05])
    modes = Modes(fluid, 2.0).with_gap(Gap())
    values, status = modes.under_rate(sine(0.1, 5), np.array([1.0, 5]))
    assert not status.any()
    assert error(values[1], Modes(fluid, gap=Gap()).under_rate(sine(0.1, 50))[0][0]) < 1e-5
    planar = modes.under_rate(sine(1, 0.1, "planar"))[0][0, :, 0, :-1]
    assert error(planar, laoe(fluid, 1, 0.2, points=32).stress) < 1e-4


@pytest.mark.parametrize(
    "call",
    [
        lambda: Gap(1),
        lambda: Gap(8.5),
        lambda: Gap(diffusion=np.nan),
        lambda: Gap(density=-1),
        lambda: laos(johnson_segalman(), 1, stress=0.1, gap=Gap()),
        lambda: laos(johnson_segalman(), 1, 1, gap=True),
        lambda: startup(johnson_segalman(), 1, [1], flow="planar", gap=Gap()),
    ],
)
def test_what_the_gap_cannot_do_is_refused(call):
    with pytest.raises(InputError):
        call()
