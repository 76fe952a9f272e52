"""Elapsed time and peak memory, each in a process of its own."""

import os
import shutil
import subprocess
import sys
from typing import NamedTuple

PER_GIGABYTE = 1e9 if sys.platform == "darwin" else 1e9 / 1024
WATCH = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - began, usage.ru_maxrss, status)
"""
TWICE = """
import shutil, time
def main():
    for _ in range(2):
        shutil.rmtree("out", ignore_errors=True)
        began = time.perf_counter()
        import numpy as np, rheoid
        {call}
        print(time.perf_counter() - began)
main()
"""


class Run(NamedTuple):
    seconds: float
    gigabytes: float  # of the largest process, where there are workers


def command(words, folder, cache):
    """A whole `rheoid` command, run in `folder`, where it may write `out`."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    return _process(["-m", "rheoid", *words], folder, cache)[0]


def calls(call, folder, cache):
    """A call in a new process, imports included, and then the same call again."""
    run, output = _process(["-c", TWICE.format(call=call)], folder, cache)
    return [Run(float(seconds), run.gigabytes) for seconds in output[-2:]]


def _process(words, folder, cache):
    # A child's peak memory starts at its parent's, so a small process stands between.
    done = subprocess.run(
        [sys.executable, "-S", "-c", WATCH, sys.executable, *words],
        cwd=folder,
        env=os.environ | {"RHEOID_CACHE": str(cache)},
        capture_output=True,
        encoding="utf-8",
    )
    *output, seconds, memory, status = done.stdout.split()
    if int(status):
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return Run(float(seconds), int(memory) / PER_GIGABYTE), output
