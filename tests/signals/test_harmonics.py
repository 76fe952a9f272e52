import numpy as np
import pytest

from rheoid.signals import Harmonics
from rheoid.signals.waveform.basis import Basis, Phases


def test_series_and_derivatives_match_the_closed_form():
    series = Harmonics(2.0, 0.5, np.array([-1j, 0, 0.25]), np.full(3, 0.01), 0.0)
    t = np.linspace(-3, 7, 50)
    assert series(t) == pytest.approx(0.5 + np.sin(2 * t) + 0.25 * np.cos(6 * t))
    assert series(t, 1) == pytest.approx(2 * np.cos(2 * t) - 1.5 * np.sin(6 * t))
    assert series(t, 2) == pytest.approx(-4 * np.sin(2 * t) - 9 * np.cos(6 * t))
    assert series(0.0) == pytest.approx(0.75)


def test_significant_zeroes_noise_and_keeps_the_fundamental():
    series = Harmonics(1.0, 0.0, np.array([0.01, 0.02, 1j, 0.01j]), np.full(4, 0.01), 0.1)
    assert series.significant().coefficients.tolist() == [0.01, 0, 1j]
    assert len(series.significant().errors) == 3


@pytest.mark.parametrize("size", [300, 40_000])
@pytest.mark.parametrize("top", [1, 3, 8, 20])
def test_basis_agrees_with_a_design_matrix(size, top):
    rng = np.random.default_rng(0)
    phase, values = rng.uniform(0, 20, size), rng.normal(size=size)
    basis = Basis(Phases(phase, top), np.arange(1, top + 1))
    angle = np.outer(phase, np.arange(1, top + 1))
    design = np.column_stack([np.ones(size), np.cos(angle), -np.sin(angle)])
    solution = np.linalg.lstsq(design, values)[0]
    variances = np.diag(np.linalg.inv(design.T @ design))[1:].reshape(2, top).mean(axis=0)
    coefficients, residual = basis.fit(values)
    assert np.append(coefficients.real, coefficients.imag[1:]) == pytest.approx(solution)
    assert residual == pytest.approx(values - design @ solution, abs=1e-10)
    assert basis.variances == pytest.approx(variances)


def test_basis_stops_below_the_first_aliased_order():
    phases = Phases(2 * np.pi * np.arange(160) / 16, 63)
    assert Basis(phases, np.arange(1, 64)).orders[-1] == 7
