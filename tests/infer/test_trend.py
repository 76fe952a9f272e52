import numpy as np
import pytest
from scipy.stats import norm

from rheoid.infer.trend import crossing_times

TIMES, LEVELS = np.arange(8.0), (np.arange(50) + 0.5) / 50


def interval(values, error=0.02, times=TIMES):
    quantiles = norm(np.asarray(values)[:, None], error).ppf(LEVELS)
    draws, _ = crossing_times(times, quantiles, 2, 5, np.random.default_rng(0))
    return np.quantile(draws, [0.05, 0.5, 0.95], method="nearest")


def test_a_straight_fall_is_carried_on_and_noise_widens_the_interval():
    low, middle, high = interval(5 - 0.3 * TIMES)
    assert middle == pytest.approx(10, abs=0.1) and low < 10 < high
    assert np.ptp(interval(5 - 0.3 * TIMES, 0.3)) > 2 * (high - low)


def test_a_crossing_in_the_past_is_interpolated():
    assert interval(4.1 - 0.6 * TIMES) == pytest.approx(3.5, abs=0.1)
    assert interval(1.8 - 0.05 * TIMES)[1] == -np.inf


def test_a_steady_sample_is_not_expected_to_gel():
    assert interval(np.full(8, 4.0))[1] == np.inf


def test_intervals_hold_for_curved_falls():
    rng, held = np.random.default_rng(1), []
    for _ in range(60):
        gel, power = rng.uniform(8, 12), rng.uniform(0.7, 2)
        low, _, high = interval(rng.normal(5.5 - 3.5 * (TIMES / gel) ** power, 0.05), 0.05)
        held.append(low <= gel <= high)
    assert np.mean(held) > 0.8
