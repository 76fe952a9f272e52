"""The tables of `laos`. A column that no waveform fills is left out."""

from collections.abc import Callable, Mapping, Sequence

from rheoid.results.laos import CYCLE, HARMONICS, MEASURES, Analysis, Laos
from rheoid.results.tables.rows import Cell, Columns, Row, from_rows


def measures(result: Laos) -> Columns:
    """A row for each waveform, in the order read, and then for each that was skipped."""
    sweeps = {index: sweep.name for sweep in result.sweeps for index in sweep.waveforms}
    rows = [_row(each, sweeps[index]) for index, each in enumerate(result.waveforms)]
    rows += [{"name": s.name, "flags": "not_analysed", "reason": s.reason} for s in result.skipped]
    return {key: cells for key, cells in from_rows(rows).items() if set(cells) != {None}}


def _row(analysis: Analysis, sweep: str) -> Row:
    row: Row = {
        "name": analysis.name,
        "sweep": sweep,
        "control": analysis.control,
        "flags": " ".join(analysis.codes),
        "angular_frequency [rad/s]": analysis.angular_frequency,
        "temperature [K]": analysis.temperature,
    }
    errors: Row = {}
    reported: Row = {}
    for key, (_, unit) in MEASURES.items():
        measure = analysis.measures.get(key)
        row[f"{key} [{unit}]"] = measure.value if measure else None
        errors[f"{key}_error [{unit}]"] = measure.error if measure else None
        reported[f"reported_{key} [{unit}]"] = analysis.reported.get(key)
    for key in "order", "transient_order", "cycles", "drift", "distortion":
        row[f"{key} [1]"] = getattr(analysis, key)
    return row | errors | reported


def harmonics(result: Laos) -> Columns:
    def table(analysis: Analysis) -> Mapping[str, Sequence[Cell]]:
        orders = range(1, len(analysis.harmonics["noise_floor"]) + 1)
        used = [n % 2 * (n <= analysis.order) for n in orders]
        return {"harmonic": orders, "used": used, **analysis.harmonics}

    return _stacked(result, table, {"harmonic": "1", "used": "1"} | HARMONICS)


def cycles(result: Laos) -> Columns:
    return _stacked(result, lambda analysis: analysis.cycle, CYCLE)


def _stacked(
    result: Laos, table: Callable[[Analysis], Mapping[str, Sequence[Cell]]], units: dict[str, str]
) -> Columns:
    tables = [table(analysis) for analysis in result.waveforms]
    names: list[Cell] = []
    columns: dict[str, list[Cell]] = {key: [] for key in units if any(key in t for t in tables)}
    for analysis, each in zip(result.waveforms, tables, strict=True):
        rows = len(next(iter(each.values())))
        names += [analysis.name] * rows
        for key, cells in columns.items():
            cells += each.get(key, [None] * rows)
    return {"name": names} | {f"{k} [{units[k]}]": v for k, v in columns.items()}
