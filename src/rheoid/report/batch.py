"""The files of `batch`."""

from rheoid.report import figures
from rheoid.report.figures import OTHERS, Spec
from rheoid.report.page import page
from rheoid.results import Estimate
from rheoid.results.batch import FILES, Batch, Sample, Summary
from rheoid.workflows.tables import Cell, csv_text

MOST_ROWS, MOST_CURVES, MOST_NAMED = 2000, 200, 24  # in the page; the table holds them all
DASHES = "solid", "dash", "dashdot", "longdash"
LINEAR = {"zero_shear_viscosity": " [Pa s]", "mean_relaxation_time": " [s]"}


def files(result: Batch) -> dict[str, str]:
    shown = [(n, s.name, s.summary) for n, s in enumerate(result.samples[:MOST_ROWS], 1)]
    fitted = [(number, name, summary) for number, name, summary in shown if summary]
    names = dict.fromkeys(name for *_, summary in fitted for name in _quantities(summary))
    report = page(
        "batch.html",
        result=result,
        curves=_flow_curves(fitted[:MOST_CURVES]),
        charts={_title(name): _chart(fitted, name) for name in names},
        most=MOST_ROWS,
        most_curves=MOST_CURVES,
    )
    return dict(zip(FILES, (_table(result), result.model_dump_json(), report), strict=True))


def _quantities(summary: Summary) -> dict[str, Estimate]:
    return {name: getattr(summary, name) for name in LINEAR} | summary.parameters


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize() + LINEAR[name] if name in LINEAR else name


def _table(result: Batch) -> str:
    rows = list(map(_row, result.samples))
    first = "sample", "status", "verdict", "adequate", "model", "tied_with", "weight", "nrmse"
    last = "warnings", "remarks", "folder"
    headers = dict.fromkeys([*first, *(key for row in rows for key in row if key not in last)])
    return csv_text({header: [row.get(header) for row in rows] for header in (*headers, *last)})


def _row(sample: Sample) -> dict[str, Cell]:
    row: dict[str, Cell] = {"sample": sample.name, "status": sample.status}
    if not (summary := sample.summary):
        return row | {"remarks": sample.reason}
    row["temperature [K]"] = summary.temperature
    for name, each in _quantities(summary).items():
        for end, value in ("", each.value), ("_low", each.low), ("_high", each.high):
            row[name + end + LINEAR.get(name, "")] = value
    return row | {
        "verdict": summary.verdict.kind,
        "adequate": str(summary.adequate).lower(),
        "model": summary.model,
        "tied_with": " ".join(summary.tied_with),
        "weight": summary.weight,
        "nrmse": summary.nrmse,
        "warnings": " ".join(dict.fromkeys(each.code for each in summary.warnings)),
        "remarks": " ".join(each.message for each in summary.warnings),
        "folder": sample.folder,
    }


def _flow_curves(fitted: list[tuple[int, str, Summary]]) -> Spec:
    traces = []
    for index, (_, name, each) in enumerate(fitted):
        turn, colour = divmod(index, len(OTHERS))
        dash = DASHES[turn % len(DASHES)] if each.adequate else "dot"
        traces.append(figures.line(name, each.shear_rate, each.stress, OTHERS[colour], dash))
    axes = figures.axis("Shear rate [1/s]", log=True), figures.axis("Stress [Pa]", log=True)
    return figures.figure(*axes, traces, legend=len(traces) <= MOST_NAMED)


def _chart(fitted: list[tuple[int, str, Summary]], name: str) -> Spec:
    """A quantity from sample to sample. A parameter's meaning is its model's, so each is apart."""
    models = list(dict.fromkeys(each.model for *_, each in fitted))
    groups: dict[tuple[str, bool], dict[int, Estimate]] = {}
    for number, _, each in fitted:
        if estimate := _quantities(each).get(name):
            groups.setdefault((each.model, each.adequate), {})[number] = estimate
    traces = []
    for (model, adequate), rows in groups.items():
        values = [each.value for each in rows.values()]
        bars = figures.error_bars(values, [(e.low or 0, e.high or 0) for e in rows.values()])
        label, symbol = (model, "circle") if adequate else (f"{model}, not adequate", "circle-open")
        colour = OTHERS[models.index(model) % len(OTHERS)]
        trace = figures.points(label, list(rows), values, colour, symbol=symbol)
        traces.append(trace | {"error_y": bars})
    log = figures.spans_decades([each.value for rows in groups.values() for each in rows.values()])
    return figures.figure(figures.axis("Sample number"), figures.axis(_title(name), log), traces)
