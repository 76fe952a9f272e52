"""Temperatures, rates and modes as people write them, on their own or within a name."""

import re
from functools import lru_cache

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import ZERO_CELSIUS, Array
from rheoid.readers.words import amounts, units
from rheoid.readers.words.vocabulary import key, quantities

# Past these a number is far likelier to be in the other unit. Each can still be given in that one.
LEAST_KELVIN, MOST_CELSIUS = 150, 250

_NUMBER = r"\d+(?:[.,p]\d+)?(?:e[-+]?\d+)?"
# After a letter or a digit, a hyphen only joins words.
_DEGREES = re.compile(
    r"(?:(?<![^\W_])(-|minus_?|neg|m)|(?<![\d.])(?:(?<![^\W\d_])|(?<=T)|(?<=emp)))"
    r"(\d+(?:[.p]\d+)?)(?:[ _]?(?:°|º|deg_?)[Cc]| ?C|c|( ?K))(?![a-zA-Z\d])"
)
_RATE = re.compile(
    rf"({_NUMBER})[ _]?(%|pct)?[ _]?(?:(?:per[ _]?|1?/)(s|sec|min)|(s|min)\^?(?:-1|⁻¹))(?![a-z\d])"
    rf"|(?<![a-z])rate[ _=-]?({_NUMBER})(?![.,]?\d|[a-z]|[ _]?(?:mm|%|pct|per|min|s\^?-1|1?/))",
    re.IGNORECASE,
)


def temperature(text: str) -> tuple[float, str] | None:
    return amounts.stated(text, small=True)


def kelvin(values: Array, unit: str, where: str, remedy: str) -> Array:
    """Temperatures in SI, unless their unit looks mistaken. `remedy` has `{}` for a unit."""
    if not (scale := units.scale(unit, "K")):
        ways = " or ".join(remedy.replace("{}", each) for each in ("degC", "K"))
        cause = f"is in '{unit}', which is not clearly" if unit else "has no unit, and could be"
        raise InputError(f"{where} {cause} degC or K. Give {ways}.")
    low, high = np.nanmin(values), np.nanmax(values)
    if not scale.offset and low < LEAST_KELVIN:
        raise InputError(
            f"{where} is {low:g} K, which looks like degrees Celsius. Give "
            f"{remedy.replace('{}', 'degC')}; or, if it was that cold, convert it to degC."
        )
    if scale.factor > 0.9 and scale.offset and high > MOST_CELSIUS:
        raise InputError(
            f"{where} is {high:g} degC, which looks like kelvin. Give "
            f"{remedy.replace('{}', 'K')}; or, if it was that hot, convert it to K."
        )
    if np.nanmin(converted := scale.apply(values)) <= 0:
        raise InputError(f"{where} is below absolute zero, {-ZERO_CELSIUS} degC. Correct it.")
    return converted


def rate(text: str) -> float | None:
    """A positive rate with its unit, in 1/s."""
    value, unit = amounts.stated(text) or (0, "")
    return (
        value * scale.factor if 0 < value < 1e30 and (scale := units.scale(unit, "1/s")) else None
    )


@lru_cache(maxsize=1024)
def mode(text: str) -> str | None:
    modes = quantities()["mode"].values.items()
    return next((name for name, words in modes if any(key(w) in key(text) for w in words)), None)


@lru_cache(maxsize=1024)
def in_name(condition: str, name: str) -> tuple[str, ...]:
    """The different values of a `temperature`, `rate` or `mode` that a name holds."""
    if condition == "mode":
        return tuple(filter(None, [mode(name)]))
    if condition == "temperature":
        found = [
            f"{'-' * bool(minus)}{_plain(number)} {'K' if absolute else 'degC'}"
            for minus, number, absolute in _DEGREES.findall(name)
        ]
    else:
        found = [
            f"{_plain(number or bare)} {'%' if percent else '1'}/{per or inverse or 's'}"
            for number, percent, per, inverse, bare in _RATE.findall(name)
        ]
    return tuple(dict.fromkeys(found))


def _plain(number: str) -> str:
    return re.sub("[,pP]", ".", number)
