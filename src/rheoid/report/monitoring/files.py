"""The files of `monitor`."""

from rheoid.report.monitoring import figures as monitoring_figures
from rheoid.report.page import page
from rheoid.results.monitoring import Monitoring, Point
from rheoid.workflows.tables import Cell, csv_text

ALARMS = "alarms.jsonl"
FILES = "result.json", ALARMS, "points.csv", "report.html"
DETAILED = 30  # the latest points, whose fits are drawn


def files(result: Monitoring, live: bool = False) -> dict[str, str]:
    """A `live` page reloads itself."""
    detailed = [each for each in result.points if each.comparisons][: -DETAILED - 1 : -1]
    report = page(
        "monitoring.html", result=result, live=live, detailed=detailed, draw=monitoring_figures
    )
    rows = [_row(point) for point in result.points]
    table = csv_text({name: [row[name] for row in rows] for name in (rows[0] if rows else ())})
    texts = result.model_dump_json(), "".join(alarm_lines(result)), table, report
    return dict(zip(FILES, texts, strict=True))


def alarm_lines(result: Monitoring) -> list[str]:
    return [
        each.model_dump_json(exclude_none=True, ensure_ascii=True) + "\n" for each in result.alarms
    ]


def _row(point: Point) -> dict[str, Cell]:
    ahead, check = point.forecast, point.winter_chambon
    return {
        "series": point.series,
        "time [s]": point.time,
        "x": point.x.value,
        "x_low": point.x.low,
        "x_high": point.x.high,
        **{f"p_below_{level}": each for level, each in point.crossed.items()},
        "regime": point.regime,
        "adequate": str(point.adequate).lower(),
        "usable_channels": point.usable_channels,
        "winter_chambon_slope": check.slope if check else None,
        "gel_time [s]": ahead.value if ahead else None,
        "gel_time_low [s]": ahead.low if ahead else None,
        "gel_time_high [s]": ahead.high if ahead else None,
    }
