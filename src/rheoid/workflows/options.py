"""The options that workflows share, and refusals that read alike in all of them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from rheoid.errors import InputError

Progress: TypeAlias = Callable[[str], None]
Select: TypeAlias = Sequence[str | int]

MOST_SEED = 2**32 - 1  # scikit-learn takes no more


def silent(stage: str) -> None:
    """The `progress` that shows nothing."""


def check_range(name: str, value: float | None, least: float, most: float, unit: str = "") -> None:
    """An option that is left out, as None, passes."""
    if value is not None and not least <= value <= most:
        limits = f"from {least:.12g} to {most:.12g} {unit}".strip()
        raise InputError(f"{flag(name)} is {value:.12g}. Give a number {limits}.")


def check_choice(name: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{flag(name)} is '{value}'. Give {listed(choices, 'or')}.")


def check_seed(seed: int | None) -> None:
    check_range("seed", seed, 0, MOST_SEED)


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """In words, how the options of a run differ from those of the one that it would carry on."""

    def shown(value: Any) -> str:
        return "not set" if value in (None, [], {}) else repr(value)

    return "; ".join(
        f"{name} was {shown(old.get(name))}, and is now {shown(new.get(name))}"
        for name in {**old, **new}
        if old.get(name) != new.get(name)
    )


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def listed(names: Iterable[str], word: str = "and") -> str:
    *rest, last = names
    return f"{', '.join(rest)} {word} {last}" if rest else last
