import os
import shutil

import pytest


@pytest.fixture(scope="session")
def gfortran():
    if not shutil.which("gfortran"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("gfortran is not installed")
