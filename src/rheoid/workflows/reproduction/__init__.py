"""Recompute a paper's tables and figures beside its printed values."""

from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version

from rheoid.errors import InputError
from rheoid.results.reproduction import Reproduction

# Each module has `study(seeds, quick, progress) -> Study`, and its own heavy imports.
PAPERS = {"laos": "rheoid.workflows.reproduction.laos.study"}


def reproduce(
    paper: str,
    *,
    seeds: int = 5,
    seed: int = 0,
    quick: bool = False,
    progress: Callable[[str], None] = lambda stage: None,
) -> Reproduction:
    """Run a paper's study with `seeds` seeds, counting from `seed`.

    `quick` takes seconds, with too few samples to compare with the print.
    """
    name = paper.strip().lower()
    if name not in PAPERS:
        raise InputError(f"No paper is called '{paper}'. Choose from {', '.join(PAPERS)}.")
    if seeds < 1 or seed < 0:
        raise InputError("Give 1 or more for --seeds, and 0 or more for --seed.")
    study = import_module(PAPERS[name]).study(range(seed, seed + seeds), quick, progress)
    options = {"seeds": seeds, "quick": quick}
    return Reproduction(
        **dict(study), paper=name, options=options, seed=seed, version=version("rheoid")
    )
