"""The files of `identify`."""

from rheoid.report import material
from rheoid.report.identify import figures
from rheoid.report.page import page
from rheoid.results import Identification


def files(result: Identification) -> dict[str, str]:
    return {
        "result.json": result.model_dump_json(indent=1),
        **material.files(result.material()),
        "report.html": render(result),
    }


def render(result: Identification) -> str:
    """The result as one HTML file that opens offline."""
    standings = _standings(result)
    # The standing goes wherever the name does, so that a cropped figure cannot overclaim.
    labels = [
        f"{model.title} ({standing})"
        for model, standing in zip(result.ranking, standings, strict=True)
    ]
    return page("identify.html", result, standings=standings, labels=labels, draw=figures)


def _standings(result: Identification) -> list[str]:
    """What the verdict allows to be said of each model. Coming first is not enough."""
    match result.verdict.kind:
        case "recommended":
            return ["recommended", *["ranked lower"] * (len(result.ranking) - 1)]
        case "tie":
            return ["tied" if model.tied else "ranked lower" for model in result.ranking]
        case "linear":
            return ["undetermined"] * len(result.ranking)
        case "inadequate":
            return ["inadequate"] * len(result.ranking)
