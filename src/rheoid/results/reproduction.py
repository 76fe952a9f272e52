"""The outcome of `reproduce`: result.json. Any paper's tables and figures, as plain data."""

from typing import Any, Literal

from pydantic import Field

from rheoid.results.stored import Stored


class Cell(Stored):
    """Our value, its standard deviation between seeds, and the paper's where it gives one."""

    value: float
    scatter: float | None = None
    printed: float | None = None
    decimals: int = 4


class Table(Stored):
    caption: str
    columns: list[str]
    rows: list[list[Cell | str]]


class Axis(Stored):
    title: str
    log: bool = False


class Series(Stored):
    """Series of one `group` share a colour. `bars` holds each point's lower and upper end."""

    name: str
    x: list[float]
    y: list[float]
    style: Literal["points", "line", "dashed"] = "points"
    group: int | None = None
    bars: list[tuple[float, float]] | None = None


class Plot(Stored):
    """`parity` adds the line y = x, inside a band of this relative half-width."""

    title: str
    x: Axis
    y: Axis
    series: list[Series]
    note: str = ""
    parity: float | None = None


class Figure(Stored):
    caption: str
    plots: list[Plot]


class Section(Stored):
    title: str
    text: str
    tables: list[Table] = Field(default_factory=list)
    figures: list[Figure] = Field(default_factory=list)


class Study(Stored):
    """`agrees` is None where the run was too small to be compared with the print."""

    title: str
    agrees: bool | None
    summary: str
    sections: list[Section]
    departures: list[str]


class Reproduction(Study):
    format: Literal[1] = 1
    paper: str
    options: dict[str, Any]
    seed: int
    version: str
