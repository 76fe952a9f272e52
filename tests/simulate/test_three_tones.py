"""A fluid's MAPS values against closed forms, and against its limit cycles."""

from itertools import permutations

import numpy as np
import pytest

from rheoid import Fluid, InputError
from rheoid.models import A, Equation, I, fluid_model, tr
from rheoid.simulate import laos, maps
from rheoid.simulate.three_tones import apparent_third, sines

MODULI, TIMES = np.array([80, 40]), np.array([[1e-4, 1e-3], [0.04, 0.5], [3, 100]])


def maxwell(w):
    return 1j * w / (1 + 1j * w)


def quadratic(a, b, c, alpha=0.0, epsilon=0.0):
    """The shear stress drives both normal stresses, and they act back on it."""
    n22 = -alpha * maxwell(b) * maxwell(c) / (1 + 1j * (b + c))
    n11 = 2j * b * maxwell(c) / (1 + 1j * (b + c)) + n22
    return (1j * a * n22 - (alpha + epsilon) * maxwell(a) * (n11 + n22)) / (1 + 1j * (a + b + c))


def slipping(a, b, c, zeta):
    """Johnson and Segalman's step response is sin(s strain) / s, with s^2 = zeta (2 - zeta)."""
    return -zeta * (2 - zeta) / 6 * (maxwell(a + b + c) - 3 * maxwell(b + c) + 3 * maxwell(a))


@pytest.mark.parametrize("tones", [(5, 6, 9), (1, 4, 16)])
@pytest.mark.parametrize(
    ("model", "parameters", "form"),
    [
        ("giesekus", {"alpha": 0.3}, lambda *w: quadratic(*w, alpha=0.3)),
        ("lptt", {"epsilon": 2, "zeta": 0}, lambda *w: quadratic(*w, epsilon=2)),
        ("lptt", {"epsilon": 0, "zeta": 0.9}, lambda *w: slipping(*w, zeta=0.9)),
    ],
)
def test_closed_forms(model, parameters, form, tones):
    found = maps(Fluid(model, MODULI, TIMES, 0.2, parameters), 0.7, tones)
    orders = permutations(np.multiply.outer(TIMES, found.triplets).transpose(3, 0, 1, 2))
    np.testing.assert_allclose(found.third, MODULI @ sum(form(*w) for w in orders) / 6, rtol=1e-8)
    linear = MODULI @ maxwell(TIMES[..., None] * found.frequencies) + 0.2j * found.frequencies
    np.testing.assert_allclose(found.linear, linear)


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        ("giesekus", {"alpha": [0.1, 0.8]}),
        ("eptt", {"epsilon": [0.1, 1], "zeta": 0.3}),
        ("fene-p", {"L2": [5, 100]}),
        ("rolie-poly", {"z": [1, 10], "beta_ccr": 0.5}),
    ],
)
def test_limit_cycles_extrapolate_to_it(model, parameters):
    fluid, tones, found = Fluid(model, MODULI, [0.05, 1], 0.2, parameters), (5, 6, 9), []
    for amplitude in 0.02, 0.01, 0.005:
        strain = np.fft.irfft(sines(tones, amplitude), 128, norm="forward") / 2
        stress = laos(fluid, 1, strain, points=128, tolerance=1e-11).stress
        found.append(apparent_third(2 * np.fft.rfft(stress, norm="forward"), tones, amplitude))
    at_zero = np.tensordot([1, -20, 64], found, 1) / 45
    np.testing.assert_allclose(maps(fluid, 1).third, at_zero, rtol=1e-4)


def test_a_model_with_a_corner_at_rest_is_refused():
    @fluid_model("cornered")
    def cornered():
        return Equation(relaxation=(1 + tr((A - I) ** 2) ** 0.5) * (A - I))

    with pytest.raises(InputError, match="not smooth"):
        maps(Fluid(cornered, [1], [1]), 1)


def test_oldroyd_b_is_linear_in_shear():
    found = maps(Fluid("oldroyd-b", [1], [1]), 1)
    assert found.third.shape == (19,)
    assert not found.third.any()


def test_compliances():
    fluid = Fluid("giesekus", [2], [0.5], 0.1, {"alpha": 0.3})
    moduli, compliances = maps(fluid, 1), maps(fluid, 1, control="stress")
    w = np.c_[moduli.triplets, moduli.triplets.sum(1)]
    product = (2 * maxwell(0.5 * w) + 0.1j * w).prod(1)
    np.testing.assert_allclose(compliances.third, -moduli.third / product)
    np.testing.assert_allclose(compliances.linear, 1 / moduli.linear)
