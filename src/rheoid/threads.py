"""How many threads to use, and a map over them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@cache
def thread_count() -> int:
    """The cores that this process may use, or RHEOID_THREADS."""
    chosen = os.environ.get("RHEOID_THREADS", "")
    if chosen.isdecimal() and int(chosen):
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(
    work: Callable[[Item], Outcome], items: Sequence[Item], most: int | None = None
) -> Iterator[Outcome]:
    """`map` on the cores. An error or Ctrl-C drops the items that have not begun."""
    count = min(thread_count(), len(items), most or len(items))
    if count < 2:  # a lone item is done sooner than a thread can start
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(count)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
