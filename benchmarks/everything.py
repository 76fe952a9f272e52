"""Time every feature through the command line and Python, and then against its peers.

    uv run --python 3.13 --with rheojax python benchmarks/everything.py [NAME...] [--seed N]

A name is a feature's, or `peers`. rheojax needs Python 3.12 or later, and brings diffrax.
Another seed gives other materials and tests. Linux and macOS only, for the measure of memory.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from suite import inputs, timing
from suite.features import FEATURES

PEERS = "peers.py", "simulator.py", "estimators.py speed", "reading.py 100"
HEADER = """\
| feature | input | command: cold | warm | Python: cold | warm | peak GB |
|---|---|---|---|---|---|---|"""


def rows(name, feature, root, seed, quick):
    cache = root / f"cache of {name}"
    for size, scale in zip(("small", "large"), feature.sizes, strict=False):
        folder = root / f"{name} {size}"
        folder.mkdir()
        feature.write(folder, scale, inputs.generator(seed, name, size))
        words = feature.command.format(n=scale).split()
        # What is compiled does not depend on the input, so only the small one starts cold.
        cold = timing.command(words, folder, cache) if size == "small" else None
        warm = timing.command(words, folder, cache)
        calls = [None] * 2 if quick else timing.calls(feature.call.format(n=scale), folder, cache)
        runs = cold, warm, *calls
        times = " | ".join(f"{run.seconds:.3g}" if run else "" for run in runs)
        peak = max(run.gigabytes for run in runs if run)
        yield f"| {name} | {feature.input.format(n=scale)} | {times} | {peak:.2f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*FEATURES, "peers"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--quick", action="store_true", help="leave out the calls from Python")
    chosen = parser.parse_args()
    print(HEADER)
    for name in chosen.names:
        if name == "peers":
            for script in PEERS:
                print(f"\n{script}", flush=True)
                command = [sys.executable, *script.split()]
                subprocess.run(command, cwd=Path(__file__).parent, check=True)
            continue
        with tempfile.TemporaryDirectory() as root:
            for row in rows(name, FEATURES[name], Path(root), chosen.seed, chosen.quick):
                print(row, flush=True)


if __name__ == "__main__":
    main()
