"""Estimators from their files, checked against each other and against their models."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rheoid.errors import InputError
from rheoid.measurements import Array
from rheoid.results.estimator import Estimator
from rheoid.workflows.estimation.judging import Resimulate
from rheoid.workflows.files import matching

Source = Estimator | str | Path


def load_estimators(sources: Source | Iterable[Source]) -> tuple[list[Estimator], list[Path]]:
    given = [sources] if isinstance(sources, Estimator | str | os.PathLike) else list(sources)
    paths = [p for each in given if not isinstance(each, Estimator) for p in matching(each)]
    files = [f for p in paths for f in (sorted(p.glob("*.json")) if p.is_dir() else [p])]
    loaded = [each for each in given if isinstance(each, Estimator)]
    files = [path for path in files if path.name != "result.json" or path in paths]
    loaded += map(Estimator.load, files)
    if not loaded:
        raise InputError("No estimator was found. Give a file that train wrote, or its folder.")
    if len({each.model for each in loaded}) < len(loaded):
        raise InputError("Two estimators are for the same model. Give one of them.")

    def basis(each: Estimator) -> Any:
        return each.method, each.protocol.model_dump(exclude={"order"}), each.reference

    for each in loaded:
        if basis(each) != basis(loaded[0]):
            raise InputError(
                f"The {loaded[0].model} and {each.model} estimators differ in method, tests or "
                "sweep, so their models cannot be compared. Apply them one at a time, or train "
                "them together."
            )
    return loaded, files


def resimulator(estimators: Sequence[Estimator], own: Sequence[Any]) -> Resimulate:
    """Only a forest needs the simulator, to see how well its estimate fits."""
    if estimators[0].method != "forest":
        return lambda estimator, values: values
    from rheoid.models import FluidModel, find_model, load_models
    from rheoid.models.text import equation_lines
    from rheoid.workflows.estimation.responses import chebyshev, cycles

    known = [
        m for each in own for m in ([each] if isinstance(each, FluidModel) else load_models(each))
    ]
    models = {each.model: find_model(each.model, known) for each in estimators}
    for each in estimators:
        if list(equation_lines(models[each.model])) != each.equation:
            raise InputError(f"{each.model}: its equation has changed since training. Train again.")
    order = max(each.protocol.order for each in estimators)

    def resimulate(estimator: Estimator, values: Array) -> Array:
        named = estimator.ranges.named(values[None])
        return chebyshev(cycles(models[estimator.model], estimator.protocol, named), order)[0]

    return resimulate
