import numpy as np
import pytest
from scipy.stats import norm

from rheoid.infer.design import narrowing, separated
from rheoid.infer.likelihood import SIZES

EXACT = np.eye(len(SIZES))[0]


@pytest.mark.parametrize(("slope", "size"), [(0, 0), (1, 0), (10, 0), (10, 20), (1e4, 0)])
def test_narrowing_matches_the_linear_gaussian_posterior(slope, size):
    rng = np.random.default_rng(0)
    draws, shape = rng.standard_normal((1000, 3)), np.full(8, 1e4)
    jacobian = slope * rng.standard_normal((3, 8)) * [[1], [0.3], [0]]
    covariance = np.linalg.inv(np.eye(3) + jacobian / (1 + SIZES[size] ** 2 * shape) @ jacobian.T)
    found = narrowing(draws, draws @ jacobian, shape, np.eye(len(SIZES))[size], rng)
    assert found == pytest.approx(np.diag(covariance) ** -0.5, rel=0.1)


def test_a_sharp_test_of_something_else_promises_nothing():
    # Weighted by this likelihood, one draw would be left, and the interval would vanish.
    rng = np.random.default_rng(0)
    outcomes = 1e3 * rng.standard_normal((64, 5))
    draws = np.repeat(rng.standard_normal((64, 1)), 2, axis=0)  # as resampling leaves them
    assert narrowing(draws, np.repeat(outcomes, 2, axis=0), np.zeros(5), EXACT, rng) < 1.1


@pytest.mark.parametrize("gap", [0, 2, 4, 10])
def test_separation_matches_that_of_two_gaussians(gap):
    rng = np.random.default_rng(0)
    outcomes = [rng.normal([centre, 0], [3**0.5, 50], (2000, 2)) for centre in (0, 2 * gap)]
    clear = separated(outcomes, np.zeros(2), np.zeros(2), EXACT, rng)
    # The log odds are normal, with mean gap**2 / 2 and variance gap**2.
    expected = norm.sf(np.log(20), gap**2 / 2, gap) if gap else 0
    assert clear.mean() == pytest.approx(expected, abs=0.03)
