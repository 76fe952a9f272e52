"""What `identify` found when it let the flow vary across the gap."""

from typing import Literal

from rheoid.results.material import Constants, GapSettings
from rheoid.results.stored import Stored


class Standing(Constants):
    """A model's numbers, and how it stood. The first `rank` is 1."""

    rank: int
    weight: float
    nrmse: float


class Change(Stored):
    """A model in uniform shear, and with the gap resolved in `tests`, which index the result's."""

    title: str
    tests: list[int]
    before: Standing
    after: Standing


class Profile(Stored):
    """The first model's velocity[time][position] in one test, over the wall's greatest.

    Positions run from 0 to 1 across the gap.
    """

    test: int
    time: list[float]
    position: list[float]
    velocity: list[list[float]]


class Banding(Stored):
    """`status` is of the first model and any that tie with it.

    `uniform`: none bands. `resolved`: where one bands, it was fitted so. `unresolved`: one would
    band in a test that it was fitted to as uniform. `tests` index those in which one bands.
    """

    status: Literal["uniform", "resolved", "unresolved"]
    message: str
    gap: GapSettings
    tests: list[int]
    changes: list[Change]
    profiles: list[Profile]
    cut_short: bool
