"""The scalar measures of a LAOS cycle, with their standard errors."""

import numpy as np

from rheoid.measurements import Array, Complex
from rheoid.signals.laos.chebyshev import coefficients
from rheoid.signals.laos.cycle import Cycle

STEP = 1e-3  # in standard errors, for the derivatives


def measure(cycle: Cycle) -> dict[str, tuple[float, float]]:
    """Each measure that exists, and its standard error to first order.

    The first odd harmonic left out is known to be zero only within its noise, which counts too.
    """
    found, count = cycle.found, cycle.order + 2
    signals = np.array([each.coefficients[:count] for each in (found.strain, found.stress)])
    errors = np.array([each.errors[:count] for each in (found.strain, found.stress)])
    signals[:, cycle.order :] = 0
    nudges = STEP * np.diag(errors.ravel()).reshape(-1, *errors.shape)
    trials = signals + np.concatenate([0 * nudges[:1], nudges, 1j * nudges])
    with np.errstate(all="ignore"):
        table = _measures(found.control, found.angular_frequency, trials[:, 0], trials[:, 1])
        table["dissipation_ratio"] = table["dissipated_energy"] / _plastic_loop(cycle)
        pairs = {
            name: (float(values[0]), float(np.linalg.norm(values - values[0])) / STEP)
            for name, values in table.items()
        }
    return {name: pair for name, pair in pairs.items() if np.isfinite(pair).all()}


def _measures(control: str, frequency: float, strain: Complex, stress: Complex) -> dict[str, Array]:
    drive, response = (strain, stress) if control == "strain" else (stress, strain)
    series = coefficients(control, frequency, drive, response)
    modulus, amplitude = stress[:, 0] / strain[:, 0], np.abs(strain[:, 0])
    third = np.abs(response[:, 2] / response[:, 0])
    table = {
        "strain_amplitude": amplitude,
        "stress_amplitude": np.abs(stress[:, 0]),
        "storage_modulus": modulus.real,
        "loss_modulus": modulus.imag,
        "phase_angle": np.angle(modulus[0]) + np.angle(modulus / modulus[0]),
        "third_harmonic_ratio": third,
        # The loop's area, to which a harmonic adds only if both signals hold it.
        "dissipated_energy": np.pi * (stress * strain.conj()).imag @ _orders(strain),
    }
    if control == "strain":
        return table | _moduli(series["e"], series["v"]) | {"q": third / amplitude**2}
    table["loss_compliance"] = series["loss_compliance"][:, 0]
    return table | _compliances(series["c"], series["f"])


def _moduli(e: Array, v: Array) -> dict[str, Array]:
    elastic = "minimum_strain_modulus", "large_strain_modulus", "stiffening_ratio", "e3"
    viscous = "minimum_rate_viscosity", "large_rate_viscosity", "thickening_ratio", "v3"
    return _shape(elastic, e) | _shape(viscous, v) | {"dynamic_viscosity": v[:, 0]}


def _compliances(c: Array, f: Array) -> dict[str, Array]:
    elastic = "minimum_stress_compliance", "large_stress_compliance", "softening_ratio", "c3"
    plastic = "minimum_stress_fluidity", "large_stress_fluidity", "thinning_ratio", "f3"
    firsts = {"storage_compliance": c[:, 0], "fluidity": f[:, 0]}
    return _shape(elastic, c) | _shape(plastic, f) | firsts


def _shape(names: tuple[str, ...], series: Array) -> dict[str, Array]:
    """A Chebyshev series' tangent at 0, its secant at 1, their ratio, and its third term."""
    n = _orders(series)
    tangent, secant = series @ (n * (-1) ** (n // 2)), series.sum(axis=1)
    return dict(zip(names, (tangent, secant, 1 - tangent / secant, series[:, 2]), strict=True))


def _plastic_loop(cycle: Cycle) -> float:
    """The area of the rectangle around the loop: what a perfect plastic would dissipate."""
    time = np.linspace(0, np.pi / cycle.found.angular_frequency, 513)
    strain, stress = (np.abs(signal(time)).max() for signal in cycle.ideal())
    return float(4 * strain * stress)


def _orders(series: np.ndarray) -> np.ndarray:
    return np.arange(1, series.shape[-1] + 1)
