"""The figures in the report of `blow`."""

from typing import Any

import numpy as np

from rheoid.measurements import Array
from rheoid.report.figures import BLUE, VERMILION, Spec, axis, figure, line
from rheoid.results.blow import Blow
from rheoid.results.tables.blow import Columns


def plots(history: Columns, wall: Columns) -> dict[str, Spec]:
    def plot(x: str, xs: Array, y: str, lines: Columns) -> Spec:
        traces = [
            line(name, xs.tolist(), ys.tolist(), colour)
            for (name, ys), colour in zip(lines.items(), (BLUE, VERMILION), strict=False)
        ]
        return figure(axis(x), axis(y) | {"rangemode": "tozero"}, traces, legend=len(lines) > 1)

    along, clock = ("Distance from the tip (mm)", wall["distance [mm]"]), history["time [s]"]
    strains = {name: wall[f"{name}_strain"] for name in ("meridional", "hoop")}
    plots = {
        "Final thickness": plot(*along, "Thickness (mm)", {"thickness": wall["thickness [mm]"]}),
        "Final strain": plot(*along, "True strain", strains),
    }
    for name, column, title in (
        ("Pressure", "pressure [MPa]", "Gauge pressure (MPa)"),
        ("Volume", "volume [mL]", "Cavity (mL)"),
        ("Rod force", "rod_force [N]", "Force (N)"),
        ("Rod travel", "rod_travel [mm]", "Travel (mm)"),
    ):
        if "rod_travel [mm]" in history or not column.startswith("rod"):
            plots[name] = plot("Time (s)", clock, title, {name: history[column]})
    return plots


def film(result: Blow) -> dict[str, Any]:
    """The section's outlines in SVG's terms: millimetres, with y downward."""

    def outline(points: Array) -> str:
        return " ".join(f"{r * 1e3:.2f},{-z * 1e3:.2f}" for r, z in points)

    frames, mould = result.frames, np.array(result.mould or []).reshape(-1, 2)
    walls = np.concatenate([frames.outer.unpack(), frames.inner.unpack()[:, ::-1]], axis=1)
    r, z = np.vstack([*walls, mould]).T * 1e3
    margin = 0.03 * np.ptp(z)
    half = r.max() + margin
    return {
        "box": [-half, -z.max() - margin, 2 * half, np.ptp(z) + 2 * margin],
        "mould": outline(mould),
        "frames": [
            {
                "wall": outline(wall),
                "tip": -1e3 * result.rod_tip[step] if result.rod_tip else 0,
                "label": f"{result.time[step]:.4f} s · {result.pressure[step] / 1e6:.3f} MPa · "
                f"{result.volume[step] * 1e6:.0f} mL",
            }
            for step, wall in zip(frames.steps, walls, strict=True)
        ],
    }
