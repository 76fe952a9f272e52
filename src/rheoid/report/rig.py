"""The file of `solid curves`."""

from rheoid.results.rig import RigCurves
from rheoid.results.tables.csv import csv_text
from rheoid.results.tables.stretch import stretch_table


def files(result: RigCurves) -> dict[str, str]:
    return {
        result.FILES[0]: csv_text(stretch_table((each.source.step, each) for each in result.curves))
    }
