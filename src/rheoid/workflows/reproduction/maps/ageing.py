"""Figure 9: x against age, by the paper's method and by the default of `monitor`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rheoid.infer.glass.networks import Effort, network_for
from rheoid.measurements import Array, FrequencySweep
from rheoid.results.reproduction import Axis, Cell, Figure, Plot, Section, Table
from rheoid.signals.maps.channels import Channels
from rheoid.workflows.monitoring.run import monitor
from rheoid.workflows.options import Progress
from rheoid.workflows.reproduction.maps import records
from rheoid.workflows.reproduction.maps.records import Laponite
from rheoid.workflows.reproduction.maps.warning import (
    LINEAR_LEVEL,
    MAPS_LEVEL,
    PRINTED_LEAD,
    Track,
    lead,
)
from rheoid.workflows.reproduction.parts import cells, series

_QUARTILES = -np.log(-np.log([0.25, 0.75]))  # of a Gumbel distribution, in scales from its mode
_FLOOR = 1.0  # 1/Pa^3: the authors' code gives J3 this absolute error, which the paper omits


class Inferred:
    """The networks' Gumbel `modes` and `scales`, as [seed, age]."""

    def __init__(
        self,
        name: str,
        tests: Mapping[int, Channels | FrequencySweep],
        seeds: Sequence[int],
        effort: Effort,
        floor: float = 0.0,
    ) -> None:
        self.name, self.ages = name, np.array(list(tests), float)
        found = [[network_for(t, seed, effort, floor)(t) for t in tests.values()] for seed in seeds]
        self.modes, self.scales = np.transpose(found, (2, 0, 1))

    def track(self, run: int) -> Track:
        mode, scale = self.modes[run], self.scales[run]
        return Track(self.name, self.ages, mode, *(mode + np.outer(_QUARTILES, scale)))

    def bare(self, run: int) -> Track:
        """The paper reads its crossings from the modes alone."""
        return replace(self.track(run), low=self.modes[run], high=self.modes[run])


def section(
    data: Laponite, seeds: Sequence[int], effort: Effort, progress: Progress
) -> tuple[Section, bool, str]:
    """The section, whether both methods find the warning, and a sentence that says so."""
    progress("Training the networks for Laponite")
    channels = {age: records.as_published(*pair) for age, pair in data.pairs.items()}
    linear, *maps = networks = [
        Inferred("Sweep network", data.sweeps, seeds, effort),
        Inferred("MAPS network", channels, seeds, effort),
        Inferred("MAPS network with a floor", channels, seeds, effort, _FLOOR),
    ]
    progress("Monitoring Laponite by the default method")
    (sweeps, *others), doubts = _default(data, seeds[0])
    plain, floored = (
        [lead(linear.bare(run), each.bare(run)) for run in range(len(seeds))] for each in maps
    )
    default = [lead(sweeps, each) for each in others]
    supported = _mostly(default) and (_mostly(plain) or _mostly(floored))
    verdict = (
        f"The Laponite data {'supports' if supported else 'does not support'} the ten-minute "
        f"warning. Minutes of warning by the paper's method, seed by seed: {_listed(plain)}. "
        f"With the authors' noise floor: {_listed(floored)}. "
        f"By the default, for each series of records: {_listed(default)}."
    )
    tracks = [each.track(0) for each in networks]
    text = (
        "In the paper, x by MAPS falls below 5 by 30 min, and x by sweeps falls below 3 by 40 min. "
        "The warning is the time between those crossings, and is none if either is not seen. "
        f"{verdict} The first seed's modes follow. {_crossings([n.bare(0) for n in networks])} "
        f"The default's 90% intervals follow. {_crossings([sweeps, *others])} {doubts}"
    )
    plots = [
        _against_age("a. The paper's method", "mode and quartiles", tracks),
        _against_age("The default", "with 90% intervals", [sweeps, *others]),
    ]
    figures = [
        Figure(caption="Figure 9. Noise temperature against age", plots=plots),
        Figure(caption="The networks' distributions", plots=[_densities(networks[:2])]),
    ]
    table = _table(networks, [sweeps, *others])
    return (
        Section(title="Laponite ageing", text=text, tables=[table], figures=figures),
        supported,
        verdict,
    )


def _default(data: Laponite, seed: int) -> tuple[list[Track], str]:
    """A track for each series, the sweeps first, and what `monitor` warns of."""
    files = [path for folder in data.files.values() for path in folder.values()]
    columns = [f"{name}/*:{each}" for name, given in records.COLUMNS.items() for each in given]
    result = monitor(files, columns=columns, seed=seed)
    names = sorted({point.series for point in result.points}, key=lambda n: (n != "sweeps", n))
    tracks = []
    for name in names:
        rows = [
            (p.time / 60, p.x.value, p.x.low, p.x.high) for p in result.points if p.series == name
        ]
        tracks.append(Track(name[0].upper() + name[1:], *np.transpose(sorted(rows))))
    codes = ", ".join(dict.fromkeys(each.code for each in result.warnings))
    return tracks, f"rheoid monitor explains its warnings on these files: {codes}." if codes else ""


def _mostly(leads: Sequence[float]) -> bool:
    return 2 * sum(each >= PRINTED_LEAD for each in leads) > len(leads)


def _listed(leads: Sequence[float]) -> str:
    return ", ".join("none" if np.isnan(each) else f"{each:g}" for each in leads)


def _crossings(tracks: Sequence[Track]) -> str:
    sweeps, *others = tracks
    return " ".join([sweeps.says(LINEAR_LEVEL), *(each.says(MAPS_LEVEL) for each in others)])


def _against_age(title: str, note: str, tracks: Sequence[Track]) -> Plot:
    points = [
        series(each.name, each.ages, each.x, bars=list(zip(each.low, each.high, strict=True)))
        for each in tracks
    ]
    return Plot(title=title, note=note, x=Axis(title="age [min]"), y=Axis(title="x"), series=points)


def _densities(networks: Sequence[Inferred]) -> Plot:
    x, curves = np.linspace(1, 8, 141), []
    for group, each in enumerate(networks):
        for age, mode, scale in zip(each.ages, each.modes[0], each.scales[0], strict=True):
            if age in (30, 40):
                name, density = f"{each.name}, {age:g} min", _gumbel((x - mode) / scale) / scale
                curves.append(series(name, x, density, "dashed" if age == 30 else "line", group))
    return Plot(
        title="b. Gumbel densities", x=Axis(title="x"), y=Axis(title="density"), series=curves
    )


def _gumbel(z: Array) -> Array:
    z = np.maximum(z, -20)  # the density is zero long before the exponential overflows
    return np.exp(-z - np.exp(-z))


def _table(networks: Sequence[Inferred], tracks: Sequence[Track]) -> Table:
    columns: list[Mapping[float, Cell | str]] = [
        dict(zip(each.ages, cells(each.modes, decimals=1), strict=True)) for each in networks
    ]
    for each in tracks:
        found = zip(each.ages, each.x, each.low, each.high, strict=True)
        columns.append({age: f"{x:.1f} ({low:.1f} to {high:.1f})" for age, x, low, high in found})
    ages = sorted({age for column in columns for age in column})
    return Table(
        caption="x by age: the networks' modes, and the default with its 90% interval",
        columns=["min", *(each.name for each in networks), *(f"Default: {t.name}" for t in tracks)],
        rows=[[f"{age:g}", *(column.get(age, "") for column in columns)] for age in ages],
    )
