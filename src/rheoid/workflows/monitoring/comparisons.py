"""A fit beside its records, with the instrument's inertia removed from both."""

from dataclasses import replace

import numpy as np

from rheoid.infer.glass.fitting import GlassFit
from rheoid.infer.glass.targets import Target
from rheoid.results.monitoring import Comparison, Record
from rheoid.signals.maps.material import corrected
from rheoid.signals.maps.tones import triplets
from rheoid.workflows.monitoring.records import channels_of, pairs


def compare(records: list[Record], targets: list[Target], fit: GlassFit) -> list[Comparison]:
    shown = []
    for record, target, (linear, *third) in zip(records, targets, fit.curves, strict=True):
        if not record.channels:
            rows = [("G*", target.frequencies, target.moduli, target.errors, linear)]
        else:
            raw, inertia = channels_of(record.channels), float(np.median(fit.inertia))
            own = corrected(raw, inertia, float(np.std(fit.inertia)))
            model = corrected(replace(raw, linear=linear, third=(third or [raw.third])[0]), inertia)
            letter = "J" if raw.control == "stress" else "G"
            sums = triplets(raw.tones).sum(1) * raw.fundamental
            rows = [
                (f"{letter}*", target.frequencies, own.linear, own.linear_errors, model.linear),
                (f"{letter}3*", sums, own.third, own.third_errors, model.third),
            ][: 1 + len(third)]
        shown += [
            Comparison.model_validate(
                {"name": record.name, "quantity": quantity, "angular_frequency": at.tolist()}
                | {"values": pairs(values), "errors": pairs(errors), "model": pairs(fitted)}
            )
            for quantity, at, values, errors, fitted in rows
        ]
    return shown
