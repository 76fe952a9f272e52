"""Which curves are fitted, and which are held out together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import ZERO_CELSIUS, Measurement, Note, Stretch
from rheoid.simulate.solid.stretching import KELVIN
from rheoid.workflows.inputs import file_names

ROOM = ZERO_CELSIUS + 23
MOST_CURVES = 20_000
ONE_AT_A_TIME = 12  # tests, up to which each is a fold
FOLDS = 4
MANY = 16  # curves from one file at one temperature, beyond which they are taken for one test


def usable(records: Sequence[Measurement]) -> tuple[list[Stretch], list[Note]]:
    tests = [each for each in records if isinstance(each, Stretch)]
    others = [each for each in records if not isinstance(each, Stretch)]
    reasons = [f"{each.name}: {getattr(each, 'reason', 'not a stretch test')}" for each in others]
    if len(tests) < 2:
        found = f"{len(tests)} stretch curve is" if tests else "no stretch curve, which is"
        raise InputError(
            f"{file_names(records)}: {found} too few. One curve cannot tell elasticity from flow, "
            "and leaves nothing to check a law on. Give curves at two or more rates. "
            + " ".join(reasons[:2])
        )
    if len(tests) > MOST_CURVES:
        raise InputError(f"{len(tests)} curves are over the limit of {MOST_CURVES}. Use --select.")
    notes = [Note("test_skipped", f"{reason.rstrip('.')}. It is left out.") for reason in reasons]
    if all(each.temperature is None for each in tests):
        message = "No curve states a temperature. All are taken as at 23 °C: --set changes that."
        notes.append(Note("temperature_assumed", message))
        tests = [replace(each, temperature=ROOM) for each in tests]
    for each in tests:
        if each.temperature is None:
            raise InputError(
                f"{each.name}: states no temperature, and other curves do. Give it, as in "
                "--set 'FILE:temperature=85degC'."
            )
        if not KELVIN[0] <= each.temperature <= KELVIN[1]:
            raise InputError(
                f"{each.name}: {each.temperature:g} K is no temperature for this test. "
                "Check whether it is in Celsius or kelvin."
            )
        strain = np.log(each.stretch_1)
        if abs(strain).max() < 1e-3 or strain @ each.stress_1 <= 0:
            raise InputError(
                f"{each.name}: the stress does not follow the stretch. Check the columns and their "
                "signs, or leave the curve out with --select."
            )
    return tests, notes


def folds_of(tests: Sequence[Stretch], count: int | None, named: Sequence[str]) -> list[int | None]:
    """Each curve's fold, or None if it is never held out."""
    if named:
        held = [any(part.lower() in each.name.lower() for part in named) for each in tests]
        if all(held) or not any(held):
            raise InputError(
                f"--hold-out matches {sum(held)} of {len(tests)} curves. Give part of the name of "
                f"some, such as '{tests[0].name}'."
            )
        return [0 if each else None for each in held]
    # Neighbouring points of one blow are near copies, and would flatter any law.
    keys: list[object] = [(each.source.file, round(each.temperature or 0)) for each in tests]
    sizes = {key: keys.count(key) for key in dict.fromkeys(keys)}
    if len(sizes) < 2:
        sizes = dict.fromkeys(sizes, 0)
    keys = [key if sizes[key] > MANY else index for index, key in enumerate(keys)]
    order = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    if count is not None and not 2 <= count <= len(order):
        raise InputError(f"--folds is {count}. Give from 2 to the number of tests, {len(order)}.")
    small = len(tests) <= ONE_AT_A_TIME
    count = count or (len(order) if small else min(FOLDS, len(order)))
    return [order[key] % count for key in keys]
