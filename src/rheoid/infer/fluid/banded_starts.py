"""Where to start a banded fit. A uniform search is drawn away from the truth by banded tests."""

from collections.abc import Sequence

import numpy as np

from rheoid.infer.fluid.space import Space
from rheoid.infer.fluid.spectrum import Spectrum
from rheoid.infer.fluid.starts import even_design, spread_parameters
from rheoid.infer.fluid.target import Target, likelihood_of
from rheoid.infer.search import climb
from rheoid.measurements import Array
from rheoid.simulate.fluid.modes import Modes
from rheoid.simulate.steady import steady_stresses

SURVEYED = 12  # fluids that are simulated across the gap
FLAT = 0.05  # a flow curve's slope, in the logarithms


def gentle_starts(space: Space, targets: Sequence[Target], spectrum: Spectrum) -> Array:
    """Uniform fits that leave out the strongest test, then the next too, and so on.

    Once the tests that band are gone, the rest give the material without bias.
    """
    ordered = sorted(targets, key=lambda each: each.peak_rate if each.sheared else 0)
    survey, found = _survey(space, spectrum), []
    fewest = max(1, sum(not each.sheared for each in targets))
    for count in np.unique(np.linspace(fewest, max(fewest, len(targets) - 1), 5).round()):
        kept = ordered[: int(count)]
        problem = space.problem(kept, likelihood_of(kept))
        starts = survey[np.argsort(-problem.log_likelihood(survey), kind="stable")[:3]]
        found += [peak.point for peak in climb(problem, starts, iterations=20)[:1]]
    return np.reshape(found, (-1, survey.shape[1]))


def unstable_starts(space: Space, targets: Sequence[Target], spectrum: Spectrum) -> Array:
    """The best few fluids of this spectrum that may band in `targets`."""
    points = _survey(space, spectrum)
    # Banding needs a stress that falls with rate, or nearly does, and that is cheap to see.
    top = max(target.peak_rate for target in targets)
    rates = np.geomspace(min(0.5 / spectrum.times.max(), top / 2), top, 12)
    stress = steady_stresses(Modes(space.fluid(points)), "shear", rates)[0][..., 0]
    with np.errstate(invalid="ignore", divide="ignore"):
        slopes = np.diff(np.log(stress), axis=0) / np.log(rates[1] / rates[0])
    points = points[(slopes < FLAT).any(0)]
    if not len(points):
        return points
    problem = space.problem(targets, likelihood_of(targets))
    return points[np.argsort(-problem.log_likelihood(points), kind="stable")[:SURVEYED]]


def _survey(space: Space, spectrum: Spectrum) -> Array:
    coordinates = spread_parameters(space, even_design(len(space.model.parameters)))
    return space.points(spectrum.moduli, spectrum.times, np.array(spectrum.solvent), coordinates)
