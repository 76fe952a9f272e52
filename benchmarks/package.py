"""Install the last commit as a user would, outside the checkout, and run an example of each job.

python benchmarks/package.py [CASE...]

It needs git, uv, and Python 3.11 and 3.13 where uv can find them. Each install is read-only, lies
in a folder with a space and an accent, prints to a console that is not UTF-8, and starts with two
runs at once on an empty cache.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CASES = {
    "3.11-wheel-pip": ("3.11", "wheel", "pip"),
    "3.13-git-uv": ("3.13", "git", "uv"),
    "3.11-git-uv": ("3.11", "git", "uv"),
    "3.13-wheel-pip": ("3.13", "wheel", "pip"),
    "lowest": ("3.11", "wheel", "lowest"),  # the oldest libraries that are allowed
}
EXAMPLES = (
    "laos first/simulated_laos_*.csv --out laos",
    "simulate first/material.json --test flow-curve --rates 0.1,1,10",
    "export first/material.json --to rheotool --density 1000 --out constant",
    "demo glass --out glass",
    "demo solid --out solid",
    "export solid/material.json --to vumat --out abaqus",
    "blow solid/free_blow.toml --material solid/material.json --out blown",
)
LIMIT = 1e9  # bytes
# Root writes anywhere unless it gives up the right to.
AS_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (
    sys.platform == "linux" and os.geteuid() == 0
)


def call(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, check=False, **options)
    errors = done.stderr.decode(errors="replace")
    guessed = [line for line in errors.splitlines() if "EncodingWarning" in line]
    if done.returncode or any(f"packages{os.sep}rheoid{os.sep}" in line for line in guessed):
        sys.exit(f"{shlex.join(map(str, words))} failed:\n{errors}")


def install(clone, home, version, source, installer):
    """Return the folder of its programs."""
    programs = home / ("Scripts" if os.name == "nt" else "bin")
    wanted = f"git+{clone.as_uri()}" if source == "git" else next(clone.glob("dist/*.whl"))
    call("uv", "venv", "--python", version, *["--seed"] * (installer == "pip"), home)
    command = ["uv", "pip", "install", "--python", home, "--compile-bytecode", "--link-mode=copy"]
    if installer == "pip":
        command = [programs / "python", "-m", "pip", "install"]
    if installer == "lowest":
        project = tomllib.loads((clone / "pyproject.toml").read_text("utf-8"))["project"]
        command += ["--resolution", "lowest-direct", *project["dependencies"]]
    call(*command, wanted, cwd=home)
    return programs


def contents(folder):
    return {path: path.lstat() for path in (folder, *folder.rglob("*")) if not path.is_symlink()}


def stamps(folder):
    return {path: (status.st_size, status.st_mtime_ns) for path, status in contents(folder).items()}


def check(clone, root, case):
    home, work = root / "install", root / "work"
    work.mkdir(parents=True)
    programs = install(clone, home, *CASES[case])
    for path, status in contents(home).items():
        path.chmod(status.st_mode & ~0o222)
    before = stamps(home)
    size = sum(size for size, _ in before.values())
    assert size < LIMIT, size
    locked = f"import os; assert os.name == 'nt' or not os.access({str(home)!r}, os.W_OK)"
    call(*AS_USER, programs / "python", "-c", locked)

    settings = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    settings |= {"RHEOID_CACHE": str(root / "cache"), "PYTHONWARNDEFAULTENCODING": "1"}
    settings |= {"PYTHONIOENCODING": "cp437"}

    def rheoid(line):
        words = [path for w in line.split() for path in (sorted(work.glob(w)) if "*" in w else [w])]
        call(*AS_USER, programs / "rheoid", *words, cwd=work, env=settings)

    start = time.perf_counter()
    with ThreadPoolExecutor() as pool:
        list(pool.map(rheoid, ["demo --out first", "demo --out second"]))
    rankings = [
        json.loads((work / name / "result.json").read_bytes())["ranking"]
        for name in ("first", "second")
    ]
    assert rankings[0] == rankings[1]
    for line in EXAMPLES:
        rheoid(line)
    compiled = stamps(root / "cache")
    rheoid("demo --out third")
    assert stamps(root / "cache") == compiled, "a later run compiled again"
    assert stamps(home) == before, "the install was written to"
    print(f"{case}: {size / 1e6:.0f} MB, passed in {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        call("git", "clone", Path(__file__).parents[1], clone)
        call("uv", "build", cwd=clone)  # the wheel is built from the source archive
        for case in sys.argv[1:] or CASES:
            with tempfile.TemporaryDirectory(prefix="Zoë Łoś ", dir=scratch) as root:
                check(clone, Path(root), case)
