"""Run jobs in processes on this machine."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from multiprocessing import Pipe
from threading import Thread
from typing import Any, TypeVar

Key = TypeVar("Key")
Outcome = TypeVar("Outcome")
Loss = TypeVar("Loss")

ATTEMPTS = 3
_LIBRARIES = "OMP", "OPENBLAS", "MKL", "NUMBA"


def on_cores(
    jobs: Iterator[tuple[Key, Callable[[], Outcome]]], processes: int, threads: int, lost: Loss
) -> Iterator[tuple[Key, Outcome | Loss]]:
    """Each job's key and outcome, or `lost` where its worker died at every attempt."""
    from joblib.externals.loky import ProcessPoolExecutor

    limits = {f"{name}_NUM_THREADS": "1" for name in _LIBRARIES} | {"RHEOID_THREADS": str(threads)}
    lifeline, held = Pipe(duplex=False)
    # A pool for each process, so that a death breaks one job and says which.
    pools: dict[int, Any] = {}
    running: dict[Future[Outcome], tuple[int, Key, Callable[[], Outcome], int]] = {}

    def start(slot: int, key: Key, job: Callable[[], Outcome], attempt: int = 1) -> None:
        if slot not in pools:
            pools[slot] = ProcessPoolExecutor(1, initializer=_tie, initargs=[lifeline], env=limits)
        try:
            future = pools[slot].submit(job)
        except BrokenExecutor as death:  # between two jobs
            future = Future()
            future.set_exception(death)
        running[future] = slot, key, job, attempt

    try:
        for slot, first in zip(range(processes), jobs, strict=False):
            start(slot, *first)
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            slot, key, job, attempt = running.pop(future)
            if died := isinstance(future.exception(), BrokenExecutor):
                pools.pop(slot).shutdown(kill_workers=True)
            if died and attempt < ATTEMPTS:
                start(slot, key, job, attempt + 1)
                continue
            yield key, lost if died else future.result()
            if following := next(jobs, None):
                start(slot, *following)
    finally:
        for pool in pools.values():
            pool.shutdown(kill_workers=True)
        held.close()
        lifeline.close()


def _tie(lifeline: Any) -> None:
    """End this worker when the pipe's far end closes, as it does however the run is killed."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    Thread(target=watch, daemon=True).start()
