"""The report of `laos`."""

from rheoid.report.laos import cycle as laos_cycle
from rheoid.report.laos import labels as laos_labels
from rheoid.report.laos import pipkin as laos_pipkin
from rheoid.report.laos import sweeps as laos_sweeps
from rheoid.report.page import page
from rheoid.results import Laos


def render(result: Laos) -> str:
    """The result as one HTML file that opens offline."""
    parts = {
        "cycle": laos_cycle,
        "label": laos_labels,
        "pipkin": laos_pipkin,
        "across": laos_sweeps,
    }
    return page("laos.html", result=result, **parts)
