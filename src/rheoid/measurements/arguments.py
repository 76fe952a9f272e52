"""What a caller passes as numbers or as a choice, or else a refusal that names it."""

import reprlib
from collections.abc import Collection
from typing import Any

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements.aliases import Array


def reals(name: str, given: Any) -> Array:
    """A copy as floats, of any shape."""
    try:
        # NumPy would drop an imaginary part, and take a date as nanoseconds.
        if given is not None and (values := np.asarray(given)).dtype.kind not in "cmM":
            return values.astype(float)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} is {reprlib.repr(given)}. Give real numbers, in SI units.")


def within(name: str, given: Any, low: float, high: float) -> Array:
    values = reals(name, given)
    good = np.isfinite(values) & (values >= low) & (values <= high)
    if not good.all():
        raise InputError(f"{name} is {values[~good][0]:g}. Give a number from {low:g} to {high:g}.")
    return values


def scalar(name: str, given: Any) -> float:
    if (values := reals(name, given)).size != 1:
        raise InputError(f"{name} has {values.size} values. Give one number.")
    return values.item()


def number(name: str, given: Any, low: float, high: float) -> float:
    return scalar(name, within(name, given, low, high))


def whole_number(name: str, given: Any, low: int, high: int) -> int:
    if not (value := number(name, given, low, high)).is_integer():
        raise InputError(f"{name} is {value:g}. Give a whole number.")
    return int(value)


def one_of(name: str, given: Any, choices: Collection[str]) -> None:
    if not (isinstance(given, str) and given in choices):
        raise InputError(
            f"{name} is {reprlib.repr(given)}. Give {' or '.join(map(repr, choices))}."
        )
