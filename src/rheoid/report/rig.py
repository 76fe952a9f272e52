"""The file of `solid curves`."""

from rheoid.results.rig import RigCurves
from rheoid.workflows.solid.tables import stretch_table
from rheoid.workflows.tables import csv_text

FILES = ("curves.csv",)


def files(result: RigCurves) -> dict[str, str]:
    return {FILES[0]: csv_text(stretch_table((each.source.step, each) for each in result.curves))}
