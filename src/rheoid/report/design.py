"""A designed test's files."""

from rheoid.results.design import Design
from rheoid.workflows.design import waveform
from rheoid.workflows.tables import csv_text


def files(test: Design) -> dict[str, str]:
    return {"result.json": test.model_dump_json(indent=1), "waveform.csv": csv_text(waveform(test))}
