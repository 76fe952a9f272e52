"""The systems of units that a solver's model can be in."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from rheoid.errors import InputError
from rheoid.measurements import ZERO_CELSIUS

T = TypeVar("T")


class Units(NamedTuple):
    """The size of each unit in SI. Time is in seconds."""

    length: float
    stress: float
    density: float
    spelt: str


class Scale(NamedTuple):
    zero: float
    spelt: str


SYSTEMS = {
    "mm-MPa": Units(1e-3, 1e6, 1e12, "mm, tonne, s, N, MPa; density in tonne/mm3"),
    "SI": Units(1.0, 1.0, 1.0, "m, kg, s, N, Pa; density in kg/m3"),
}
KELVIN, CELSIUS = Scale(0.0, "kelvin"), Scale(ZERO_CELSIUS, "Celsius")
SCALES = {"K": KELVIN, "C": CELSIUS, "degC": CELSIUS}


def chosen(option: str, name: str, choices: Mapping[str, T]) -> T:
    for each, choice in choices.items():
        if each.lower() == str(name).lower():
            return choice
    raise InputError(f"{option} {name}: not known. Choose from {', '.join(choices)}.")
