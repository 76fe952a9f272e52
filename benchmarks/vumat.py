"""The VUMAT's time for each point, and its agreement with the Python law. Needs gfortran."""

import sys
import tempfile
from pathlib import Path

import numpy as np

import rheoid

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "export"))
from calling import Solver, gap, in_python, materials, stretches

STEPS, BLOCK, SECONDS = 100_000, 128, 0.24  # strain increments of about 1e-5


def compiled(material, folder, double):
    rheoid.export.vumat(material, folder)
    return Solver(folder, double, flags=["-O2"])


def main(scratch):
    print("law      elements  us/point  /buckley  double   single   single at 1e-5  after 1%")
    buckley = {}
    for law, material in materials().items():
        double, single = (compiled(material, scratch / law / str(d), d) for d in (True, False))
        for label, nshr, plane in [("3D", 3, False), ("shell", 1, True)]:
            coarse, fine = stretches(60, 8, nshr, plane), stretches(STEPS, 1, nshr, plane)
            python = in_python(material.solid(), coarse, 373.0, SECONDS / 60, plane)[0] / 1e6
            gaps = [
                gap(
                    each.run(coarse, 373, SECONDS / 60, nshr, plane).stress[1:],
                    python[..., : 3 + nshr],
                )
                for each in (double, single)
            ]
            wide, narrow = (
                each.run(fine, 373, SECONDS / STEPS, nshr, plane).stress[1:]
                for each in (double, single)
            )
            gaps += [gap(narrow, wide), gap(narrow[STEPS // 100 :], wide[STEPS // 100 :])]
            block = stretches(1000, BLOCK, nshr, plane)
            runs = [double.run(block, 373, SECONDS / 1000, nshr, plane) for _ in range(3)]
            time = np.min([each.seconds for each in runs]) / (1000 * BLOCK) * 1e6
            ratio = time / buckley.setdefault(label, time)
            print(f"{law:<9}{label:<10}{time:<10.2f}{ratio:<10.2f}", *(f"{g:.1e} " for g in gaps))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
