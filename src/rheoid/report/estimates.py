"""The files of `estimate`."""

from rheoid.report import figures
from rheoid.report.figures import OTHERS, Spec
from rheoid.report.page import page
from rheoid.results.estimates import Answer, Estimates, Sample
from rheoid.workflows.tables import Cell, csv_text

FILES = "estimates.csv", "result.json", "report.html"
MOST_ROWS = 2000  # in the page; the table holds them all


def files(result: Estimates) -> dict[str, str]:
    names = list(dict.fromkeys(name for each in result.estimators for name in each.parameters))
    charts = {name: chart for name in names if (chart := _chart(result, name))["data"]}
    report = page("estimates.html", result=result, charts=charts, most=MOST_ROWS)
    return dict(zip(FILES, (_table(result, names), result.model_dump_json(), report), strict=True))


def _table(result: Estimates, names: list[str]) -> str:
    headers = ["sample", "status", "model", "tied_with", "weight", "misfit"]
    headers += [name + end for name in names for end in ("", "_low", "_high")]
    headers += ["relaxation_time [s]", "viscosity [Pa s]", "linear_basis", "remarks"]
    rows = list(map(_row, result.samples))
    return csv_text({header: [row.get(header) for row in rows] for header in headers})


def _row(sample: Sample) -> dict[str, Cell]:
    row: dict[str, Cell] = {}
    if sample.linear:
        row["relaxation_time [s]"] = sample.linear.relaxation_time
        row["viscosity [Pa s]"], row["linear_basis"] = sample.linear.viscosity, sample.basis
    if not sample.ranking:
        return row | {"sample": sample.name, "status": "refused", "remarks": sample.refusal}
    best, *others = sample.ranking
    for name, each in best.parameters.items():
        row |= {name: each.value, f"{name}_low": each.low, f"{name}_high": each.high}
    return row | {
        "sample": sample.name,
        "status": "caution" if sample.warnings else "ok",
        "model": best.model,
        "tied_with": " ".join(each.model for each in others if each.tied),
        "weight": best.weight,
        "misfit": best.misfit,
        "remarks": " ".join(each.message for each in sample.warnings),
    }


def _chart(result: Estimates, name: str) -> Spec:
    """A parameter from sample to sample, for each model that is best for some."""
    traces: list[Spec] = []
    for index, estimator in enumerate(result.estimators):
        rows: dict[int, Answer] = {
            number: sample.ranking[0]
            for number, sample in enumerate(result.samples, 1)
            if sample.ranking and sample.ranking[0].model == estimator.model
        }
        if rows and name in estimator.parameters:
            estimates = [answer.parameters[name] for answer in rows.values()]
            values = [each.value for each in estimates]
            bars = figures.error_bars(values, [(e.low or 0, e.high or 0) for e in estimates])
            trace = figures.points(estimator.title, list(rows), values, OTHERS[index % len(OTHERS)])
            traces.append(trace | {"error_y": bars})
    log = all(
        each.parameters[name].range.log for each in result.estimators if name in each.parameters
    )
    log &= figures.spans_decades([value for trace in traces for value in trace["y"]])
    return figures.figure(figures.axis("Sample number"), figures.axis(name, log), traces)
