"""The files of `laos`."""

from rheoid.report.laos import cycle, labels, pipkin, sweeps
from rheoid.report.page import page
from rheoid.results.laos import HEADLINE, Laos
from rheoid.results.tables.csv import csv_text
from rheoid.results.tables.laos import cycles, harmonics, measures


def files(result: Laos) -> dict[str, str]:
    tables = (csv_text(table(result)) for table in (measures, harmonics, cycles))
    texts = result.model_dump_json(indent=1), *tables, render(result)
    return dict(zip(result.FILES, texts, strict=True))


def render(result: Laos) -> str:
    parts = {"cycle": cycle, "label": labels, "pipkin": pipkin, "across": sweeps}
    return page("laos.html", result, headline=HEADLINE, **parts)
