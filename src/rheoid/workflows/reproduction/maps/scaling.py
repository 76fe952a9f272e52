"""Figures 1 to 4: the response at low frequency, and its slopes."""

import numpy as np

from rheoid.measurements import Array, Complex, Control
from rheoid.models.glass import Glass
from rheoid.results.reproduction import Axis, Cell, Figure, Plot, Section, Table
from rheoid.simulate.glass.moduli import GlassModuli, third_compliance
from rheoid.workflows.reproduction.parts import series

TRIPLETS = (1, 4, 16), (5, 6, 9), (1, 1, 1)
_LOW = 1e-5  # in units of f


def section() -> Section:
    return Section(
        title="Scaling",
        text=(
            "The scalar model, with frequencies in units of f and moduli in units of k. "
            "Third-order values follow a power law set by x from x = 5 down, and linear ones only "
            "from x = 3. The curves show magnitudes, so a cusp is a change of sign. Slopes are "
            "taken at 10⁻⁵ f, where a logarithm still rounds their corners."
        ),
        tables=[_table()],
        figures=[
            _curves("Figure 1. The third-order modulus", "strain"),
            Figure(
                caption="Figures 2 and 4. Logarithmic slopes at low frequency",
                plots=[
                    _slopes("Figure 2. Moduli", "strain"),
                    _slopes("Figure 4. Compliances", "stress"),
                ],
            ),
            _curves("Figure 3. The third-order compliance", "stress"),
        ],
    )


def slopes(x: Array, control: Control) -> Array:
    """Slopes[part, x] of the real and imaginary linear, then third-order, response."""
    frequencies = _LOW * np.array([1, 1.1])
    both = _response(Glass(1, 1, x), control, frequencies, (1, 1, 1))
    parts = abs(np.array([part for each in both for part in (each.real, each.imag)]))
    return np.log(parts[..., 1] / parts[..., 0]) / np.log(1.1)


def printed_slopes(x: Array, control: Control) -> Array:
    """Equations 20 to 22."""
    moduli = np.minimum(x - 1, np.array([[2], [1], [4], [3]]))
    return moduli if control == "strain" else moduli - np.array([[2], [2], [4], [4]])


def _response(
    glass: Glass, control: Control, fundamentals: Array, triplet: tuple[int, int, int]
) -> tuple[Complex, Complex]:
    """The linear response at the triplet's first tone, and the third-order one."""
    frequencies = np.outer([*triplet, sum(triplet)], fundamentals)
    moduli, third = GlassModuli(frequencies, frequencies[:3].T)(glass)
    first, *others = np.split(moduli, 4, -1)
    if control == "strain":
        return first, third
    return 1 / first, third_compliance(third, first, *others)


def _names(control: Control) -> list[str]:
    letter = "G" if control == "strain" else "J"
    return [f"{letter}{part}" for part in ("'", "''", "₃'", "₃''")]


def _curves(caption: str, control: Control) -> Figure:
    frequencies = np.geomspace(1e-4, 10, 101)
    real, imaginary = _names(control)[2:]
    plots = []
    for x in (4, 5):
        curves = []
        for group, triplet in enumerate(TRIPLETS):
            _, third = _response(Glass(1, 1, x), control, frequencies, triplet)
            curves += [
                series(f"{real} {triplet}", frequencies, abs(third.real), "line", group),
                series(f"{imaginary} {triplet}", frequencies, abs(third.imag), "dashed", group),
            ]
        across, up = Axis(title="ω₀ / f", log=True), Axis(title="magnitude", log=True)
        plots.append(Plot(title=f"x = {x}", x=across, y=up, series=curves))
    return Figure(caption=caption, plots=plots)


def _slopes(title: str, control: Control) -> Plot:
    x, corners = np.arange(1.1, 6, 0.2), np.arange(1.0, 7)
    ours, theirs = slopes(x, control), printed_slopes(corners, control)
    curves = []
    for group, name in enumerate(_names(control)):
        curves += [
            series(name, x, ours[group], group=group),
            series(f"{name} printed", corners, theirs[group], "line", group),
        ]
    return Plot(title=title, x=Axis(title="x"), y=Axis(title="slope"), series=curves)


def _table() -> Table:
    x = np.arange(1.5, 6)
    controls: tuple[Control, ...] = "strain", "stress"
    rows: list[list[Cell | str]] = [
        [name, *(Cell(value=a, printed=b, decimals=2) for a, b in zip(ours, theirs, strict=True))]
        for control in controls
        for name, ours, theirs in zip(
            _names(control), slopes(x, control), printed_slopes(x, control), strict=True
        )
    ]
    columns = ["slope of", *(f"x = {each}" for each in x)]
    return Table(caption="Equations 20 to 22. Slopes at low frequency", columns=columns, rows=rows)
