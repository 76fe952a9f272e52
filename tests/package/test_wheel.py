"""The wheel is whole. benchmarks/package.py installs it in earnest."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[2]


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder) for path in found}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    home = tmp_path_factory.mktemp("wheel") / "Zoë Łoś"
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(home.parent), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(home)
    return home


def test_it_holds_every_file_of_the_package(installed):
    assert files(installed / "rheoid") == files(ROOT / "src" / "rheoid")


def test_it_runs_elsewhere_on_an_ascii_console_and_writes_nothing_in_itself(installed, tmp_path):
    before = files(installed)
    settings = os.environ | {"PYTHONPATH": str(installed), "PYTHONIOENCODING": "ascii"}

    def python(*words):
        done = subprocess.run(
            [sys.executable, *words], cwd=tmp_path, env=settings, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr.decode()

    python("-c", f"import rheoid; assert rheoid.__file__.startswith({str(installed)!r})")
    python("-m", "rheoid", "demo", "glass", "--out", "żel")
    assert (tmp_path / "żel" / "report.html").stat().st_size
    assert files(installed) == before
