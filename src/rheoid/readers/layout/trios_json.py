"""TRIOS's JSON export as tables, one for each step."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from rheoid.errors import InputError
from rheoid.readers.layout.files import contents
from rheoid.readers.layout.headers import Header
from rheoid.readers.layout.numbers import Numbers
from rheoid.readers.layout.tables import Table


def json_tables(path: Path) -> list[Table]:
    data = contents(path)
    try:
        return list(_tables(json.loads(data)))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(
            f"{path.name}: this is not a whole JSON export from TRIOS. Export the test again, "
            "or as text, CSV or an Excel workbook."
        ) from None


def _tables(export: Any) -> Iterator[Table]:
    results = export["Results"]
    results = results.get("Processed") or results.get("Original") or results
    steps = {step["Id"]: str(step["Name"]) for step in results.get("ResultsSteps", ())}
    headers = {k: v for k, v in results["ColumnHeaders"].items() if v.get("ValueType") == "Number"}
    header = Header(
        [str(column["DisplayName"]) for column in headers.values()], [*map(_unit, headers.values())]
    )
    preamble, done = [["Start time", str(export.get("StartTime"))], *_geometry(export)], 0
    for step, group in groupby(results["Rows"], lambda row: row.get("Results Step Id")):
        rows = list(group)
        values = (np.array([row.get(key) for row in rows], float) for key in headers)
        columns = [Numbers(np.where(np.isinf(column), np.nan, column)) for column in values]
        numbers = done + 1 + np.arange(len(rows))
        yield Table(steps.get(step, ""), header, columns, numbers, preamble=preamble)
        done += len(rows)


def _geometry(export: Any) -> Iterator[list[str]]:
    """The geometry's settings, as the text export writes them."""
    configuration = (export.get("Procedure") or {}).get("Configuration") or {}
    for instrument in configuration.get("InstrumentConfigurations", ()):
        yield ["[Geometry]"]
        for name, value in (instrument.get("Geometry") or {}).items():
            text = f"{value.get('Value')} {_unit(value)}" if isinstance(value, dict) else str(value)
            yield [re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name), text]


def _unit(entry: Any) -> str:
    return str((entry.get("Unit") or {}).get("Name", ""))
