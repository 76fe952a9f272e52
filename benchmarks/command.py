"""Time and peak memory of any one command, with an empty cache and then warm.

    uv run python benchmarks/command.py identify /full/path/laos.xlsx --temperature 10 --out out

It runs in a scratch folder, so give full paths.
"""

import sys
import tempfile
from pathlib import Path

from suite import timing

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    cold, *warm = (timing.command(sys.argv[1:], folder, folder / "cache") for _ in range(4))
    for name, run in {"cold": cold, "warm": sorted(warm)[1]}.items():
        print(f"{name:6}{run.seconds:7.2f} s{run.gigabytes:7.2f} GB")
