"""What someone at a prompt sees: short reprs, tables, and refusals in place of tracebacks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rheoid
from rheoid import Fluid, Glass, InputError, SimulationWarning, simulate
from rheoid.models.solids.buckley import PET

FLUID = Fluid("giesekus", [100, 10], [0.1, 2], 1, {"alpha": 0.3})
PAIR = Fluid("oldroyd-b", [[2], [3]], [1])
GLASS = Glass(10, 100, 2.5)
TIME = np.linspace(0, 1, 500)


@pytest.mark.parametrize(
    ("make", "shown"),
    [
        (lambda: FLUID, "2 modes: relaxation times 0.1 to 2 s, zero-shear viscosity 31 Pa s"),
        (lambda: Glass(1, 1, 2 + TIME), "batch (500,): x 2 to 3,"),
        (lambda: PET, "buckley solid: bulk modulus 1800 MPa"),
        (lambda: simulate.flow_curve(PAIR, 1 + TIME), "viscosity [Pa s]: 2 to 3"),
        (lambda: simulate.saos(PAIR, 1 + TIME), "500 points for a batch (2,)"),
        (lambda: simulate.laos(GLASS, 1, 0.1), "n1 [Pa]: no numbers"),
        (lambda: simulate.maps(GLASS, 2), "tones at 10, 12, 18 rad/s"),
        (lambda: simulate.stretch(PET, TIME, 373.15, stretch_1=1 + TIME), "[degC]: 100\n"),
    ],
)
def test_reprs_are_short_and_tell(make, shown):
    text = repr(make())
    assert shown in text
    assert len(text) < 400


def test_a_batch_becomes_one_long_table():
    table = simulate.flow_curve(PAIR, [1, 10, 100]).to_frame()
    assert list(table)[:3] == ["material", "shear_rate [1/s]", "stress [Pa]"]
    assert table["material"].tolist() == [0, 0, 0, 1, 1, 1]
    assert_allclose(table["stress [Pa]"], [2, 20, 200, 3, 30, 300], rtol=1e-6)


def test_extension_has_headers_of_its_own():
    table = simulate.extension(Fluid("oldroyd-b", 2, 1), [1e-6]).to_frame()
    assert table["extensional_viscosity [Pa s]"].item() == pytest.approx(6, rel=1e-4)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: simulate.saos(FLUID, np.geomspace(0.1, 100, 12)), "loss_modulus"),
        (lambda: simulate.laos(FLUID, 2, 1), "stress"),
        (lambda: simulate.stretch(PET, TIME, 373.15, stretch_1=1 + TIME), "stress_1"),
    ],
)
def test_a_table_is_read_back_as_a_test(make, name):
    response = make()
    (test,) = rheoid.read(response.to_frame())
    assert_allclose(getattr(test, name), getattr(response, name), rtol=1e-12)


def test_three_tones_give_a_row_for_each_value():
    found = simulate.maps(GLASS, 2)
    first, third = (rows for _, rows in found.to_frame().groupby("order"))
    assert_array_equal(first["real [Pa]"], found.linear.real)
    assert_array_equal(third["imaginary [Pa]"], found.third.imag)
    assert_array_equal(third.filter(like="rad/s"), found.triplets)


def test_an_unsettled_run_names_a_remedy():
    with pytest.warns(SimulationWarning, match="does not settle.*follow it from rest"):
        simulate.Response("shear", *np.ones((4, 1)), np.array([simulate.Status.UNSETTLED]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate.flow_curve("material.json", [1]), "Material.load"),
        (lambda: simulate.saos(PET, [1]), "a fluid is needed"),
        (lambda: simulate.saos(FLUID, "fast"), "'fast'. Give real numbers"),
        (lambda: simulate.extension(FLUID, [1j]), "real numbers"),
        (lambda: simulate.startup(FLUID, [1, 2], TIME), "rate has 2 values"),
        (lambda: simulate.startup(FLUID, 1, [[1], [2, 3]]), "real numbers"),
        (lambda: simulate.creep(FLUID, 1, TIME, flow=["shear"]), "'uniaxial'"),
        (lambda: simulate.history(FLUID, TIME, rate=np.sin), "real numbers"),
        (lambda: simulate.laos(FLUID, 1, 1, points=64.5), "whole number"),
        (lambda: simulate.laos(GLASS, 1, 1, tolerance=None), "tolerance is None"),
        (lambda: simulate.laoe(FLUID, 1, None), "strain is None"),
        (lambda: simulate.maps(GLASS, 1, 5), "three whole"),
        (lambda: simulate.weak_limit(FLUID, 1), "rheoid.Glass"),
        (lambda: simulate.stretch(FLUID, TIME, 373, stretch_1=2), "Give a solid"),
        (lambda: simulate.stretch(PET, TIME, "hot", stretch_1=2), "temperature is 'hot'"),
        (lambda: simulate.Gap(diffusion="some"), "diffusion is 'some'"),
        (lambda: Fluid(None, 1, 1), "No model is called"),
        (lambda: Fluid("giesekus", 1, 1, 0, 0.3), "by name"),
        (lambda: Glass("stiff", 1, 2), "k is 'stiff'"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(call, message):
    with pytest.raises(InputError, match=message):
        call()
