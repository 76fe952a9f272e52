"""The files of `blow`."""

from rheoid.infer.rounding import rounded
from rheoid.report.blow import figures, vtk
from rheoid.report.page import page
from rheoid.results.blow import GRIDS, Blow
from rheoid.results.tables import blow
from rheoid.results.tables.csv import csv_text


def files(result: Blow) -> dict[str, str]:
    history, wall, grids = blow.history(result), blow.wall(result), _grids(result)
    times = (result.time[step] for step in result.frames.steps)
    texts = (
        page("blow.html", result, plots=figures.plots(history, wall), film=figures.film(result)),
        result.model_dump_json(),
        csv_text(history),
        csv_text({name: [rounded(v, 6) for v in each] for name, each in wall.items()}),
        vtk.series(dict(zip(grids, times, strict=True))),
    )
    return dict(zip(result.FILES, texts, strict=False)) | grids


def _grids(result: Blow) -> dict[str, str]:
    frames = result.frames
    inner, outer, thickness = (
        each.unpack() * 1e3 for each in (frames.inner, frames.outer, frames.thickness)
    )
    return {
        GRIDS[i]: vtk.revolved(inner[i], outer[i], {"thickness [mm]": thickness[i]}, cells)
        for i, cells in enumerate(blow.at_elements(result))
    }
