"""What a series of points says: the gel time, the verdict and the alarms."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from rheoid.infer.glass.fitting import X
from rheoid.infer.trend import HORIZON, crossing_times
from rheoid.results.monitoring import Alarm, Forecast, Point, Series, Skipped
from rheoid.workflows.monitoring.points import LEVELS

GEL = 2.0
FEWEST = 3  # points, for a forecast
RECENT, EARLIER = 20, 20  # points that a forecast uses: the last, and a spread of the rest


def forecast(points: Sequence[Point], seed: int) -> Forecast | None:
    """From the points that SGR fits."""
    sound = [each for each in points if each.adequate]
    if len(sound) < FEWEST or not points[-1].adequate:
        return None
    older = sound[:-RECENT]
    sound = older[:: len(older) // EARLIER + 1] + sound[-RECENT:]
    sound.sort(key=lambda each: each.time + each.lag)
    times = np.array([each.time + each.lag for each in sound])
    quantiles = np.array([each.quantiles for each in sound])
    draws = crossing_times(times, quantiles, GEL, X[1] - X[0], np.random.default_rng(seed))
    low, value, high = (
        time if np.isfinite(time) else None
        for time in np.quantile(draws, [0.05, 0.5, 0.95], method="nearest").tolist()
    )
    within = float(np.mean(draws < np.inf))
    horizon = times[-1] + HORIZON * np.ptp(times)
    return Forecast(value=value, low=low, high=high, probability=within, horizon=horizon)


def summarise(name: str, points: Sequence[Point]) -> Series:
    last = points[-1]
    interval = f"{last.x.low:.2f} to {last.x.high:.2f}" + " or more" * (last.x.at_bound == "upper")
    verdict = (
        f"At {minutes(last.time)}, x is {last.x.value:.2f} ({interval}). The probability that it "
        f"is under 2, a gel, is {_percent(last.crossed['2'])}. "
    )
    verdict += _gel_time(last.forecast, last) if last.adequate else "That is not to be relied on."
    checked = [(p.time + p.lag, p.winter_chambon.slope) for p in points if p.winter_chambon]
    zeros = [
        start + (end - start) * before / (before - after)
        for (start, before), (end, after) in pairwise(checked)
        if before < 0 <= after
    ]
    reached = zeros[-1] if zeros and checked[-1][1] >= 0 else None
    return Series(
        name=name, verdict=verdict.strip(), forecast=last.forecast, winter_chambon_time=reached
    )


def minutes(seconds: float) -> str:
    return f"{round(seconds / 60, 1):g} min"


def _percent(probability: float) -> str:
    return (
        "under 1%"
        if probability < 0.01
        else "over 99%"
        if probability > 0.99
        else f"{probability:.0%}"
    )


def _gel_time(ahead: Forecast | None, last: Point) -> str:
    if not ahead:
        return f"A forecast needs {FEWEST} ages."
    if ahead.value is None:
        if ahead.probability > 0.5:
            return "It had probably gelled before the first test."
        soonest = f", and not before {minutes(ahead.low)}" if ahead.low else ""
        return f"Gelation is not expected by {minutes(ahead.horizon)}{soonest}."
    low = minutes(ahead.low) if ahead.low is not None else "before the first test"
    high = minutes(ahead.high) if ahead.high is not None else f"after {minutes(ahead.horizon)}"
    tense = "It gelled" if ahead.value <= last.time + last.lag else "Gelation is forecast"
    return f"{tense} at about {minutes(ahead.value)} ({low} to {high})."


def with_new_alarms(
    raised: Sequence[Alarm], points: Sequence[Point], skipped: Sequence[Skipped], confidence: float
) -> list[Alarm]:
    """The alarms so far, and after them any that the points now call for."""
    alarms = list(raised)

    def subject(alarm: Alarm) -> tuple[Any, ...]:
        if alarm.event == "crossed":  # one from a doubtful point does not silence a sound one
            return alarm.series, alarm.threshold, alarm.adequate
        return alarm.event, alarm.series, alarm.time, alarm.file

    seen = set(map(subject, alarms))
    for fields in _called_for(points, skipped, confidence):
        alarm = Alarm(id=len(alarms) + 1, **fields)
        if not {subject(alarm), (alarm.series, alarm.threshold, True)} & seen:
            seen.add(subject(alarm))
            alarms.append(alarm)
    return alarms


def _called_for(
    points: Sequence[Point], skipped: Sequence[Skipped], confidence: float
) -> Iterator[dict[str, Any]]:
    for point in points:
        where = f"{point.series}, {minutes(point.time)}"
        about = {"series": point.series, "time": point.time, "adequate": point.adequate}
        if not point.adequate:
            reasons = " ".join(each.message for each in point.warnings)
            yield about | {"event": "unreliable", "message": f"{where}: {reasons}"}
        for level in LEVELS:
            if (probability := point.crossed[str(level)]) >= confidence:
                doubt = "" if point.adequate else ", by a fit that is not reliable"
                message = f"{where}: x is under {level}{doubt}."
                found = {"threshold": level, "probability": probability, "x": point.x}
                yield about | found | {"event": "crossed", "message": message}
    for each in skipped:
        yield {"event": "file_skipped", "file": each.path, "message": each.reason}
