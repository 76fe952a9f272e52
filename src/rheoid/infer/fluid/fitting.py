"""Search every model, settle the number of modes, and sample each posterior."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rheoid.infer.fluid.fit import Fit, Search, sample_fit
from rheoid.infer.fluid.space import Reach, Space
from rheoid.infer.fluid.spectrum import MAX_MODES, Spectrum
from rheoid.infer.fluid.starts import scan, scan_spectra, with_another_mode
from rheoid.infer.fluid.target import Target, is_exact
from rheoid.infer.likelihood import Likelihood
from rheoid.infer.ranking import TIE
from rheoid.infer.search import climb
from rheoid.models import FluidModel
from rheoid.simulate.fluid.modes import Modes
from rheoid.threads import thread_count

CONTENDERS = 3  # the models that try each extra mode
WORTH_A_MODE = 7.0  # in log likelihood: noise alone gains this about once in a thousand fits
VISIBLE = 0.01  # a change in some test's stress
OUT_OF_REACH = 12.0  # a model this far behind in log evidence gets a smaller sample
HOPELESS = 0.1  # and so do all, if even the best misses the typical test by this much

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def fit_models(
    models: Sequence[FluidModel],
    targets: Sequence[Target],
    spectrum: Spectrum | None,
    modes: int | None,
    seed: int,
    progress: Callable[[str], None],
) -> list[Fit]:
    """A fit for each model that can be simulated in these tests, best first.

    `spectrum` is the sweep's own, if there is one. `modes` fixes the number of modes.
    """
    reach, likelihood = Reach.of(targets), Likelihood([target.shape for target in targets])

    def search(model: FluidModel, spectrum: Spectrum | None, known: Search | None = None) -> Search:
        space = Space(model, len(spectrum.times) if spectrum else 1, reach)
        progress(f"Searching {model.title} with {space.modes} mode{'s' * (space.modes > 1)}")
        problem, starts = (
            space.problem(targets, likelihood),
            scan(space, targets, likelihood, spectrum),
        )
        if known and known.peaks and known.space.modes == space.modes:
            starts = np.vstack([known.peaks[0].point, starts[:-1]])
        return Search(space, problem, climb(problem, starts))

    def grow(known: Search, reach: Reach = reach) -> Search:
        space = Space(known.space.model, known.space.modes + 1, reach)
        progress(f"Trying {space.model.title} with {space.modes} modes")
        problem = space.problem(targets, likelihood)
        starts = with_another_mode(space, known.fluid, known.coordinates)
        if spectrum is None:
            starts = np.vstack([starts, scan_spectra(space, targets, known.fluid)])
            return Search(space, problem, climb(problem, starts, enough=0.05, hopeless=3))
        return Search(space, problem, climb(problem, starts, enough=0.05, hopeless=0)[:1])

    searches = _each(lambda model: search(model, spectrum), models)
    # Growing is costly, so only the leaders try each mode, and then all follow the best.
    while True:
        searches.sort(key=lambda each: -each.score)
        leader = searches[0]
        if not leader.peaks:
            return []
        if leader.space.modes >= (modes or MAX_MODES):
            break
        grown = searches[:CONTENDERS]
        # A broad spectrum can need two more modes before it gains much, and a sweep would show it.
        for _ in range(1 if spectrum or is_exact(targets, Modes(leader.fluid)) else 2):
            grown = _each(
                grow, [each for each in grown if each.peaks and each.space.modes < MAX_MODES]
            )
            best = max(grown, key=lambda each: each.score, default=leader)
            if best.peaks and (modes or _worth_a_mode(leader, best, targets)):
                break
        else:
            break
        fluid, known = best.fluid, {each.space.model: each for each in grown}
        shared = Spectrum(fluid.moduli, fluid.relaxation_times, float(fluid.solvent_viscosity))
        searches = _each(lambda m, s=shared, k=known: search(m, s, k.get(m)), models)  # type: ignore[misc]

    closest = Modes(leader.fluid)
    hopeless = np.median([each.misfit(closest) for each in targets if each.nonlinear]) > HOPELESS

    def finish(each: Search) -> Fit:
        progress(f"Sampling the posterior of {each.space.model.title}")
        if hopeless:
            return sample_fit(each, seed, contending=False)
        fit = sample_fit(each, seed, contending=each.score > leader.score - OUT_OF_REACH)
        count = each.space.modes
        if spectrum or modes or count == MAX_MODES or each.score < leader.score - 2 * OUT_OF_REACH:
            return fit
        # With no sweep, a mode that the tests cannot prove may still be there, and would move the
        # parameters. It is allowed for near the known modes, which keep their wider prior.
        near = reach.around(each.fluid)
        richer = grow(each, near)
        shift = count * np.log(near.area / reach.area) + np.log(count + 1)
        if not richer.score + shift > leader.score - OUT_OF_REACH:
            return fit
        other = sample_fit(richer, seed, contending=True)
        other = replace(other, log_evidence=other.log_evidence + shift)
        proven = other.log_evidence > fit.log_evidence + np.log(TIE)
        return other.pooled(fit) if proven else fit.pooled(other)

    fits = _each(finish, [each for each in searches if each.peaks])
    return sorted((f for f in fits if np.isfinite(f.log_evidence)), key=lambda f: -f.log_evidence)


def _worth_a_mode(before: Search, after: Search, targets: Sequence[Target]) -> bool:
    gain = after.peaks[0].log_likelihood - before.peaks[0].log_likelihood
    if gain <= WORTH_A_MODE * (after.space.modes - before.space.modes):
        return False
    # An imperfect model always gains from tiny modes that chase the instrument's drift.
    old, new = Modes(before.fluid), Modes(after.fluid)
    return is_exact(targets, new) or max(each.distance(old, new) for each in targets) > VISIBLE


def _each(function: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    pool = ThreadPoolExecutor(thread_count())
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
