"""A designed test's files."""

from rheoid.results.design import Design
from rheoid.results.tables.csv import csv_text
from rheoid.results.tables.design import waveform


def files(test: Design) -> dict[str, str]:
    texts = test.model_dump_json(indent=1), csv_text(waveform(test))
    return dict(zip(test.FILES, texts, strict=True))
