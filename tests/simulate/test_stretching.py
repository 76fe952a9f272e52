import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from rheoid import InputError, SimulationWarning, simulate
from rheoid.models.solids.law import Solid
from rheoid.models.solids.learned import LEARNED
from rheoid.simulate.solid.engine import march

G, WARM = 1e6, 300.0
TIME = np.linspace(0, 2, 21)
RICH = {"kind": "network", "modulus": G, "rate": 0.5, "thinning": 1.5, "yield": 0.2, "pace": 0.3}
RICH |= {"hardening": [1, 2], "sharpness": 5, "onset": [0.1, 0.5], "network": np.sin(np.arange(15))}


def solid(*arms):
    scales = {"reference_temperature": WARM, "temperature_scale": 10, "stretch_scale": 10}
    return Solid(LEARNED, scales | {"rate_scale": 0.1, "bulk_modulus": 1e3 * G, "arms": arms})


def along(material, gradients, step, plane=False):
    count, state = len(gradients), np.zeros((1, material.states))
    path = gradients, np.full(count, WARM), np.full(count, step), np.array([count])
    stress, lost = march(LEARNED, material.packed, *path, state, plane)
    return stress[:, [0, 3, 5, 3, 1, 4, 5, 4, 2]].reshape(-1, 3, 3), lost


def test_a_spring_is_mooney_rivlin_under_any_control():
    rubber, stretch = solid({"kind": "spring", "modulus": G, "second": 0.3}), 1 + TIME
    true = G * (stretch**2 - 1 / stretch) * (1 + 0.3 / stretch)
    pulled = simulate.stretch(rubber, TIME, WARM, stretch_1=stretch)
    loaded = simulate.stretch(rubber, TIME, WARM, nominal_stress_1=true / stretch)
    both = simulate.stretch(rubber, TIME, WARM, stretch_1=stretch, stretch_2=stretch)
    assert pulled.stress_1 == pytest.approx(true, rel=1e-6, abs=1)
    assert pulled.stretch_2 == pytest.approx(stretch**-0.5, rel=1e-6)
    assert loaded.stretch_1 == pytest.approx(stretch, rel=1e-6)
    assert both.stress_2 == pytest.approx(G * (stretch**2 - stretch**-4) * (1 + 0.3 * stretch**2))


def test_a_flowing_arm_converges_at_first_order_to_its_equation():
    def slope(time, strain):  # of the spring's true strain, in uniaxial stretch
        first, second = np.exp(2 * strain), np.exp(-strain)
        thinning = 1 + (first + 2 * second - 3) / 0.5
        return 1 / (1 + time) - 2 * thinning * (first - second) / 3

    strain = solve_ivp(slope, (0, 2), [0], rtol=1e-10, atol=1e-12).y[0, -1]
    exact = G * (np.exp(2 * strain) - np.exp(-strain))
    arm = solid({"kind": "bond", "modulus": G, "rate": 2, "thinning": 1, "yield": 0.5})
    errors = []
    for count in 200, 800, 3200:
        time = np.linspace(0, 2, count + 1)
        sides = {"stretch_1": 1 + time, "stretch_2": (1 + time) ** -0.5}
        errors.append(simulate.stretch(arm, time, WARM, step=0.5, **sides).stress_1[-1] / exact - 1)
    assert np.log2(np.divide(errors[:-1], errors[1:])) == pytest.approx(2, abs=0.1)
    assert abs(errors[-1]) < 1e-3


def wander(count):
    phase = np.linspace(0, np.pi, count)[:, None, None]
    rng = np.random.default_rng(0)
    gradients = np.eye(3) + np.sin(phase) * rng.normal(0, 0.4, (3, 3))
    gradients += np.sin(2 * phase) * rng.normal(0, 0.2, (3, 3))
    return gradients / np.cbrt(np.linalg.det(gradients))[:, None, None]


def test_the_law_is_objective_isotropic_and_stress_free_at_rest():
    material, gradients = solid(RICH), wander(60)
    turns = Rotation.from_rotvec(np.outer(np.arange(60), [0.03, -0.05, 0.02])).as_matrix()
    stress = along(material, gradients, 0.02)[0]
    turned = along(material, turns @ gradients @ turns[40], 0.02)[0]
    assert turned == pytest.approx(turns @ stress @ turns.mT, abs=1e-8 * abs(stress).max())
    assert abs(along(material, turns, 0.02)[0]).max() < 1e-9 * G


def test_the_dissipation_is_the_work_that_is_not_given_back():
    material = solid(RICH | {"rate": 30}, {"kind": "spring", "modulus": G, "hardening": 1})
    gaps = []
    for count in 20_000, 200_000:
        gradients = np.concatenate([wander(count), np.tile(np.eye(3), (count // 10, 1, 1))])
        stress, lost = along(material, gradients, 10 / count)
        moves = np.diff(gradients, axis=0) @ np.linalg.inv((gradients[1:] + gradients[:-1]) / 2)
        gaps.append(lost[-1] / np.sum((stress[1:] + stress[:-1]) / 2 * moves) - 1)
        assert np.diff(lost).min() > -1e-9 * G
    assert abs(gaps[1]) < 0.01 and gaps[0] / gaps[1] == pytest.approx(10, rel=0.1)


def test_a_load_that_cannot_be_borne_is_reported_and_the_rest_go_on():
    liquid = solid({"kind": "bond", "modulus": G, "rate": 100})
    with pytest.warns(SimulationWarning, match="fails"):
        response = simulate.stretch(liquid, TIME, WARM, stress_1=np.outer([3e3, 3e5], 1 + 0 * TIME))
    # Trouton: the viscosity in extension is three times G over the rate of relaxation.
    assert np.log(response.stretch_1[0, -1]) == pytest.approx(0.2 + 1e-3, rel=0.01)
    assert np.isnan(response.stretch_1[1, -1]) and np.isfinite(response.stretch_1[1, 1])


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ({"time": [0, 2, 1], "temperature": WARM, "stretch_1": [1, 2, 3]}, "backwards"),
        ({"time": [0, 1], "temperature": 85, "stretch_1": [1, 2]}, "kelvin"),
        ({"time": [0, 1], "temperature": WARM, "stretch_1": [0, 2]}, "first length"),
        ({"time": [0, 1], "temperature": WARM, "stretch_1": 1, "stress_1": 0}, "at most one"),
    ],
)
def test_a_bad_path_is_refused(path, message):
    with pytest.raises(InputError, match=message):
        simulate.stretch(solid(RICH), **path)
