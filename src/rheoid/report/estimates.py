"""The files of `estimate`."""

from rheoid.report import figures
from rheoid.report.figures import OTHERS, Spec
from rheoid.report.page import page
from rheoid.results.estimates import Answer, Estimates
from rheoid.results.tables.csv import csv_text
from rheoid.results.tables.samples import estimated

MOST_ROWS = 2000  # in the page; the table holds them all


def files(result: Estimates) -> dict[str, str]:
    charts = {
        name: chart for name in result.parameter_names if (chart := _chart(result, name))["data"]
    }
    report = page("estimates.html", result, charts=charts, most=MOST_ROWS)
    texts = csv_text(estimated(result)), result.model_dump_json(), report
    return dict(zip(result.FILES, texts, strict=True))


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
            at = {number: answer.parameters[name] for number, answer in rows.items()}
            traces.append(figures.estimates(estimator.title, at, OTHERS[index % len(OTHERS)]))
    log = all(
        each.parameters[name].range.log for each in result.estimators if name in each.parameters
    )
    log &= figures.spans_decades([value for trace in traces for value in trace["y"]])
    return figures.figure(figures.sample_axis(len(result.samples)), figures.axis(name, log), traces)
