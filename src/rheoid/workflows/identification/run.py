"""From measurements to a ranked, judged result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import ThreadpoolController

from rheoid.errors import InputError
from rheoid.infer.fluid import MAX_MODES, SweepTarget, fit_either_way, fit_models
from rheoid.infer.fluid.refitting import Refit, Refitter
from rheoid.measurements import Note
from rheoid.models import FluidModel
from rheoid.models.catalogue import choose_models
from rheoid.results import Identification
from rheoid.workflows.gaps import gap_settings
from rheoid.workflows.identification.banding import BandingCheck, check_choice
from rheoid.workflows.identification.cautions import cautions
from rheoid.workflows.identification.extension import gather_with_extension
from rheoid.workflows.identification.limits import stated_limits
from rheoid.workflows.identification.next_test import advise
from rheoid.workflows.identification.standings import Standings
from rheoid.workflows.identification.summary import describe_fit, describe_test
from rheoid.workflows.identification.targets import FITTED, make_targets
from rheoid.workflows.identification.verdict import judge
from rheoid.workflows.inputs import DOUBTS, Data, as_messages, at_temperature, in_geometry, is_at

_blas = cache(ThreadpoolController)


def identify(
    data: Data,
    *,
    extension: Sequence[str | Path] = (),
    models: str | FluidModel | Iterable[str | FluidModel] | None = None,
    model_files: Sequence[str | Path] = (),
    temperature: float | None = None,
    columns: Sequence[str] = (),
    select: Sequence[str] = (),
    geometry: str | None = None,
    modes: int | None = None,
    seed: int = 0,
    limits: Mapping[str, float | None] | None = None,
    banding: str = "auto",
    diffusion: float | None = None,
    curvature: float | None = None,
    progress: Callable[[str], None] = lambda stage: None,
) -> Identification:
    """Fit fluid models to all the tests together, and rank them.

    `data` is paths, frames, records, or a mix. `models` are names or models; by default, all the
    built-in ones and those that `model_files` define. `temperature`, in degrees Celsius, chooses
    among tests at several. `columns`, `select`, `geometry` and `modes` are as on the command line.
    `extension` are files of tests in extension; a record states its own `flow`. `limits` bound the
    test that is recommended next, as in `{"max_strain": 5}`. `banding` is auto, always or never.
    `diffusion` and `curvature` are those of the gap in which the flow may band.
    """
    chosen = choose_models(models, model_files)
    if modes is not None and not 1 <= modes <= MAX_MODES:
        raise InputError(f"Ask for 1 to {MAX_MODES} modes, or leave the number to be chosen.")
    if seed < 0:
        raise InputError("The seed must be zero or more.")
    stated = stated_limits(limits or {})
    check_choice(banding)
    settings = gap_settings(diffusion, curvature)
    progress("Reading")
    records, inputs = gather_with_extension(data, extension, columns, select)
    others = [record for record in records if not isinstance(record, FITTED)]
    records, kelvin, notes = at_temperature([r for r in records if r not in others], temperature)
    others = [each for each in others if is_at(each, kelvin)]
    stretched = [record for record in records if getattr(record, "flow", "shear") != "shear"]
    records, placing = in_geometry([r for r in records if r not in stretched], geometry)
    records += stretched
    notes = [note for record in records for note in record.notes] + notes + placing
    doubts = [n for record in (*records, *others) for n in record.notes if n.code in DOUBTS]

    # The matrices are small: threads of their own would only fight the simulator's.
    with _blas().limit(limits=1):
        targets, skipped, remarks = make_targets(records, others, modes)
        sweeps = [target for target in targets if isinstance(target, SweepTarget)]
        spectrum = max(sweeps, key=lambda each: len(each.rates)).spectrum if sweeps else None
        fitted = fit_either_way(
            lambda each: fit_models(chosen, each, spectrum, modes, seed, progress), targets
        )
        fits, targets = fitted.fits, list(fitted.targets)
        if not fits:
            raise InputError(
                f"{targets[-1].measurement.name}: no model could be simulated in these tests. "
                "Check the units of strain and time."
            )
        uniform = Standings.of([Refit(fit, targets) for fit in fits])
        refitter = Refitter(targets, settings.gap(), spectrum, seed)
        check = BandingCheck.of(uniform, refitter, banding, progress)
        bands, standings = check.stored(settings), check.after
        progress("Predicting other flows")
        agreement = standings.agreement
        targets, ranked = list(agreement.misfits), [standings.refits[i] for i in standings.order]
        ranking = [
            describe_fit(r.fit, standings.weights[i], standings.tied[i], r.targets, agreement.rates)
            for i, r in zip(standings.order, ranked, strict=True)
        ]
        verdict = check.qualified(judge(ranking, agreement))
        adequate = verdict.kind in ("recommended", "tie")
        # The draws of a model that does not fit say nothing of what a test would show.
        fits, next_test = [each.fit for each in ranked], None
        if adequate:
            next_test = advise(fits, ranking, agreement, stated, refitter.gap, seed, progress)
    skipped += [
        Note(
            "model_failed", f"{model.title} could not be simulated in these tests, and is unranked."
        )
        for model in chosen
        if all(fit.best.model is not model for fit in fits)
    ]
    return Identification(
        adequate=adequate,
        verdict=verdict,
        next_test=next_test,
        banding=bands,
        warnings=as_messages(
            [
                *check.warnings(bands),
                *cautions(verdict, ranking[0], agreement, fitted),
                *skipped,
                *doubts,
            ]
        ),
        notes=as_messages(note for note in notes + remarks if note not in doubts),
        ranking=ranking,
        tests=[describe_test(target, target in agreement.flagged) for target in targets],
        tested_rates=agreement.rates,
        temperature=kelvin,
        inputs=inputs,
        options={
            "extension": [Path(file).name for file in extension],
            "models": [model.name for model in chosen],
            "temperature": temperature,
            "columns": list(columns),
            "select": list(select),
            "geometry": geometry,
            "modes": modes,
            "banding": banding,
        },
        seed=seed,
        version=version("rheoid"),
    )
