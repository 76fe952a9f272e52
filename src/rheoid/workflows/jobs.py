"""Share many like jobs among the cores."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from rheoid.threads import thread_count

Outcome = TypeVar("Outcome")


def in_turn(
    work: Callable[..., Outcome], jobs: Sequence[tuple[Any, ...]], share: int = 100
) -> Iterable[Outcome]:
    """The outcome of `work(*job)` for each job, in order, as they come.

    `share` is how many jobs repay starting a process.
    """
    from joblib import Parallel, delayed, parallel_config

    workers = max(1, min(thread_count(), len(jobs) // share))
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        yield from Parallel(workers, return_as="generator")(delayed(work)(*job) for job in jobs)
