"""Figures 7 and 8: the Laponite measurements themselves."""

import numpy as np

from rheoid.measurements import Waveform
from rheoid.results.reproduction import Axis, Figure, Plot, Section, Table
from rheoid.signals.maps.extraction import extract
from rheoid.signals.maps.tones import triplets
from rheoid.workflows.reproduction.maps import records
from rheoid.workflows.reproduction.maps.records import FUNDAMENTAL, PERIODS, TONES, Laponite
from rheoid.workflows.reproduction.parts import series

_SHOWN = 15  # minutes


def section(data: Laponite) -> Section:
    age = min(data.pairs, key=lambda each: abs(each - _SHOWN))
    sweeps = Plot(
        title="Loss modulus",
        x=Axis(title="angular frequency [rad/s]", log=True),
        y=Axis(title="G'' [Pa]", log=True),
        series=[
            series(
                f"{at} min",
                each.angular_frequency,
                each.loss_modulus,
                "line" if n < 5 else "dashed",
                n % 5,
            )
            for n, (at, each) in enumerate(data.sweeps.items())
        ],
    )
    return Section(
        title="Laponite records",
        text=(
            "The sweeps and the two amplitudes of MAPS are three different samples. The spectra "
            "are plain Fourier transforms of the last four periods, as in the paper. A third-order "
            "channel means something only where it stands above the bins around it."
        ),
        tables=[_usable(data)],
        figures=[
            Figure(caption="Figure 7. Frequency sweeps by age", plots=[sweeps]),
            *_record(f"Figure 8. The record at {age} min and 0.1 Pa", data.pairs[age][1]),
        ],
    )


def _usable(data: Laponite) -> Table:
    counts = [[str(extract(each).usable.sum()) for each in pair] for pair in data.pairs.values()]
    return Table(
        caption="Third-order channels, of 19, that stand four errors clear of zero",
        columns=["min", *map(str, data.pairs)],
        rows=[
            [name, *row]
            for name, row in zip(("0.05 Pa", "0.1 Pa"), zip(*counts, strict=True), strict=True)
        ],
    )


def _record(caption: str, record: Waveform) -> list[Figure]:
    kept = records.window(record)
    waves = [
        Plot(
            title=title,
            x=Axis(title="time [s]"),
            y=Axis(title=axis),
            series=[series(title, record.time[kept][::3], values[kept][::3], "line")],
        )
        for title, axis, values in (
            ("a. Stress", "stress [Pa]", record.stress),
            ("b. Strain", "strain", record.strain),
        )
    ]
    stress, strain = records.spectrum(record)
    bins = np.arange(1, 30 * PERIODS)
    marked = {"tones": np.array(TONES), "third order": triplets(TONES).sum(1)}
    spectra = []
    for title, part in (("c. Real part", np.real), ("d. Imaginary part", np.imag)):
        curves = []
        for group, (name, values) in enumerate((("strain", strain), ("stress [Pa]", stress))):
            size = abs(part(values))
            curves.append(series(name, bins * FUNDAMENTAL / PERIODS, size[bins], "line", group))
            curves += [
                series(label, at * FUNDAMENTAL, size[at * PERIODS], group=group)
                for label, at in marked.items()
            ]
        across, up = Axis(title="angular frequency [rad/s]"), Axis(title="magnitude", log=True)
        spectra.append(Plot(title=title, x=across, y=up, series=curves))
    return [Figure(caption=caption, plots=waves), Figure(caption="Its spectra", plots=spectra)]
