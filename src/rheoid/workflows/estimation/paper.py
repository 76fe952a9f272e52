"""The settings of the LAOS paper, which docs/papers.md cites."""

from rheoid.results.estimator import Range

BETA = Range(low=1e-5, high=0.9, log=True)
_PTT = {"beta": BETA, "zeta": Range(low=0, high=0.2), "epsilon": Range(low=0, high=0.2)}
RANGES = {
    "lptt": _PTT,
    "eptt": _PTT,
    "rolie-poly": {
        "beta": BETA,
        "z": Range(low=1.2, high=100, log=True),
        "beta_ccr": Range(low=1e-3, high=1, log=True),  # printed as from 0, which no log reaches
    },
}
FORESTS = {"lptt": (10, 100), "eptt": (10, 100), "rolie-poly": (20, 200)}  # depth and trees
GRID = (6, 8, 10, 20), (50, 75, 100, 200)
