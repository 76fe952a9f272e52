"""LAOS quantities in the units and symbols that rheologists read."""

from math import degrees

from rheoid.results.digits import number, with_error
from rheoid.results.laos import MEASURES, Analysis

_UNITS = {"1": "", "Pa s": "Pa·s", "J/m^3": "J/m³", "1/Pa": "Pa⁻¹", "1/(Pa s)": "Pa⁻¹s⁻¹"}
_SCALED = {"strain_amplitude": (100, "%"), "phase_angle": (degrees(1), "°")}


def scale(key: str) -> float:
    return _SCALED[key][0] if key in _SCALED else 1


def title(*keys: str) -> str:
    """The symbols of measures that share a unit, and that unit."""
    unit = _SCALED[keys[0]][1] if keys[0] in _SCALED else MEASURES[keys[0]].unit
    unit = _UNITS.get(unit, unit)
    return ", ".join(MEASURES[key].symbol for key in keys) + f" ({unit})" * bool(unit)


def value(analysis: Analysis, key: str) -> str:
    measure = analysis.measures.get(key)
    return with_error(scale(key) * measure.value, scale(key) * measure.error) if measure else "–"


def amplitude(analysis: Analysis) -> str:
    if analysis.control == "strain":
        return f"{number(100 * analysis.amplitude)}%"
    return f"{number(analysis.amplitude)} Pa"


def condition(analysis: Analysis) -> str:
    return f"{number(analysis.angular_frequency)} rad/s · {amplitude(analysis)}"


def most_nonlinear(analyses: list[Analysis]) -> int:
    """The waveform to show first."""
    sizes = [each.nonlinear * each.measures["third_harmonic_ratio"].value for each in analyses]
    return max(range(len(sizes)), key=lambda i: (sizes[i], analyses[i].amplitude))
