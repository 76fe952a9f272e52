"""The file of `solid curves`."""

from rheoid.results.rig import RigCurves
from rheoid.results.tables.csv import csv_text
from rheoid.results.tables.stretch import stretch_table

FILES = ("curves.csv",)


def files(result: RigCurves) -> dict[str, str]:
    return {FILES[0]: csv_text(stretch_table((each.source.step, each) for each in result.curves))}
