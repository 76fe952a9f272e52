from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy.io import loadmat

from rheoid import Glass, InputError, SimulationWarning
from rheoid.simulate import GlassModuli, flow_curve, laos, maps, saos, weak_limit
from rheoid.simulate.glass.cycle import settled, stress_series
from rheoid.simulate.three_tones import apparent_third, sines

TONES = 5, 6, 9


def assert_parts(found, expected, tolerance):
    np.testing.assert_allclose(found.real, np.real(expected), rtol=tolerance)
    np.testing.assert_allclose(found.imag, np.imag(expected), rtol=tolerance)


def test_reference_table():
    rows = np.loadtxt(Path(__file__).with_name("sgr_moduli.csv"), delimiter=",", skiprows=1)
    linear, third = GlassModuli(rows[:, 1], rows[:, 1:4])(Glass(1, 1, rows[:, 0]))
    assert_parts(linear.diagonal(), rows[:, 4] + 1j * rows[:, 5], 1e-7)
    assert_parts(third.diagonal(), rows[:, 6] + 1j * rows[:, 7], 1e-7)


def test_authors_linear_moduli(data):
    rows = loadmat(data / "laponite" / "authors_sgr_linear.mat")["data_strain"]
    found = saos(Glass(*rows[:, :3].real.T), [0.5, 0.631, 1, 1.585, 2.511, 3.981, 6.31, 10])
    assert_parts(found.storage_modulus + 1j * found.loss_modulus, rows[:, 3:], 1e-9)


@mpmath.workdps(50)
def in_fifty_digits(x, triplet, c, d):
    """G*(a) and G3 from the formulae as they are written, cancellation and all."""
    nodes, weights = np.polynomial.legendre.leggauss(14)
    panels = int(36 - np.log(abs(triplet).min()))
    logs = np.r_[np.add.outer(np.arange(panels), (nodes + 1) / 2).ravel(), panels]
    weights = np.r_[np.tile(weights * (x - 1) / 2, panels), 1] * np.exp((1 - x) * logs)
    weights = np.array([mpmath.mpf(each) for each in weights])
    weights, rates = weights / weights.sum(), np.array([mpmath.exp(-each) for each in logs])

    def modulus(w):
        return weights @ (1 - rates / (rates + w))

    def kernel(a, b, c):
        q = rates + a
        p = q + (b + c)
        return weights @ ((q + p) * rates**2 / (p * p * q * (q + b) * (q + c))) * b * c

    spins = [mpmath.mpc(0, w) for w in triplet]
    whole, scalar, separable = modulus(sum(spins)), 0, 0
    for a, b, e in (spins[turn:] + spins[:turn] for turn in range(3)):
        y, pair = kernel(0, b, e), modulus(b + e)
        scalar += ((whole - pair) * y / (1 - pair) - y + kernel(a, b, e)) / (6 * x)
        separable += whole / 3 - pair + modulus(a)
    return complex(modulus(spins[0])), complex(c * scalar + d * separable)


@pytest.mark.parametrize(
    ("x", "scale", "triplet"),
    [
        (1.001, 1e-9, (5, 6, -6)),
        (1.001, 1e3, (5, 6, -6)),
        (5.0, 1e-9, (9, 9, -5)),
        (20, 1e-9, (5, 6, 9)),
        (20, 0.1, (16, -4, 1)),
        (20, 1e3, (5, 6, -9)),
    ],
)
def test_each_part_is_accurate_at_the_extremes(x, scale, triplet):
    linear, third = GlassModuli(triplet[:1], triplet)(Glass(1, 1 / scale, x, 2, -0.3))
    expected = in_fifty_digits(x, scale * np.array(triplet), 2, -0.3)
    assert_parts(np.r_[linear, third], expected, 1e-8)


@pytest.mark.parametrize("x", [1.5, 2.5, 3.5, 4.5, 6])
def test_low_frequency_slopes(x):
    found = maps(Glass(1, [1e12, 1e13], x), 1)
    parts = found.linear.real, found.linear.imag, found.third.real, found.third.imag
    for part, most in zip(parts, (2, 1, 4, 3), strict=True):
        np.testing.assert_allclose(np.log10(part[0] / part[1]), min(x - 1, most), atol=1e-3)


def test_signs_zeros_and_rounding():
    moduli = GlassModuli([2, -2, 0], [[1, 2, 3], [-3, -1, -2], [1, 2, 0], [1, 0.1 + 0.2, -0.3]])
    glass = Glass(3, 7, 1.01, 2, -0.5, solvent_viscosity=0.25)
    linear, third = moduli(glass)
    np.testing.assert_allclose([linear[1], third[1]], np.conj([linear[0], third[0]]))
    assert linear[2] == third[2] == 0
    np.testing.assert_allclose(third[3], GlassModuli([], [1, 0.3, -0.3])(glass)[1][0])
    np.testing.assert_allclose(linear - moduli(Glass(3, 7, 1.01))[0], [0.5j, -0.5j, 0])


def test_a_batch_is_its_members():
    batch = Glass(2, np.geomspace(1e-3, 1e5, 150), [[1.5], [4]], d=-0.2)
    found = maps(batch, 1, control="stress")
    assert found.third.shape == (2, 150, 19)
    for at in (0, 0), (0, 75), (1, 149):
        assert_parts(found.third[at], maps(batch[at], 1, control="stress").third, 1e-10)


@pytest.mark.parametrize("x", [1.05, 2.5, 6])
@pytest.mark.parametrize("frequency", [1e-3, 1])
@pytest.mark.parametrize(("c", "d"), [(1, 0), (2, -0.3)])
def test_expansion_matches_the_nonlinear_solution(x, frequency, c, d):
    glass = Glass(3, 10, x, c, d, solvent_viscosity=0.01)
    stress = settled(glass, 10 * frequency, sines(TONES, 2e-3), "strain", 1e-10)
    expected = maps(glass, 10 * frequency)
    np.testing.assert_allclose(apparent_third(stress, TONES, 2e-3), expected.third, rtol=5e-3)
    np.testing.assert_allclose(stress[list(TONES)] / -2e-3j, expected.linear, rtol=1e-3)


def test_compliance_matches_the_nonlinear_solution():
    glass = Glass(3, 10, 1.5, 2, -0.3, solvent_viscosity=0.01)
    strain = settled(glass, 0.5, sines(TONES, 5e-3), "stress", 1e-9)
    expected = maps(glass, 0.5, control="stress").third
    np.testing.assert_allclose(apparent_third(strain, TONES, 5e-3), expected, rtol=5e-3)


def test_nonlinear_solution_converges_spectrally():
    *coarse, fine = (
        stress_series(Glass(1, 1, 1.05), 1e-3, sines([1], 3), count)[:9]
        for count in (8, 16, 64, 128)
    )
    errors = [abs(each - fine).max() for each in coarse]
    assert errors[1] < errors[0] / 16
    assert errors[2] < 1e-10


def test_laos_under_either_control():
    glass = Glass(2, 1, [1.5, 3], solvent_viscosity=0.1)
    crept = laos(glass, 0.1, stress=0.8, points=128)
    assert crept.strain.shape == (2, 128)
    assert np.isnan(crept.n1).all()
    for at in range(2):
        back = laos(glass[at], 0.1, crept.strain[at], points=128)
        np.testing.assert_allclose(back.stress, crept.stress, atol=1e-5)
        np.testing.assert_allclose(back.rate, crept.rate[at], atol=1e-8)


def test_a_cycle_that_cannot_be_resolved_fails(monkeypatch):
    monkeypatch.setattr("rheoid.simulate.glass.cycle.MAX_HARMONICS", 32)
    with pytest.warns(SimulationWarning):
        found = laos(Glass(1, 1, 1.5), 0.01, 30)
    assert found.failed
    assert np.isnan(found.stress).all()


@pytest.mark.parametrize("control", ["strain", "stress"])
def test_weak_limit(control):
    glass = Glass(5, 10, 1.5)
    limit = float(weak_limit(glass, 1, control=control))
    found = apparent_third(settled(glass, 1, sines(TONES, limit), control, 1e-6), TONES, limit)
    exact = maps(glass, 1, control=control).third
    assert np.linalg.norm(found - exact) / np.linalg.norm(exact) == pytest.approx(0.1, rel=0.01)
    assert weak_limit(Glass(1, 1, 2, c=0), 1, control=control) == np.inf


@pytest.mark.parametrize(
    "call",
    [
        lambda: Glass(1, 1, 1),
        lambda: Glass(1, 0, 2),
        lambda: Glass(np.nan, 1, 2),
        lambda: Glass(1, 1, 2, c=-1),
        lambda: Glass([1, 2], 1, [2, 3, 4]),
        lambda: GlassModuli([np.inf]),
        lambda: GlassModuli([1], [[1, 2]]),
        lambda: flow_curve(Glass(1, 1, 2), [1]),
        lambda: maps(Glass(1, 1, 2), 1, (1, 2, 3)),
        lambda: maps(Glass(1, 1, 2), 1, (5, 6.5, 9)),
        lambda: maps(Glass(1, 1, 2), 1, control="rate"),
    ],
)
def test_refusals(call):
    with pytest.raises(InputError):
        call()
