"""The identify command."""

from pathlib import Path
from typing import Annotated, Any

import rheoid
from rheoid.cli.declaring import expanded, files, takes
from rheoid.cli.display import claim, deliver, working
from rheoid.cli.fitting import fitting
from rheoid.cli.options import (
    Out,
    Overwrite,
)


@takes(fitting)
def identify(
    paths: Annotated[list[Path], files("Waveforms, frequency sweeps, flow curves and start-ups.")],
    out: Out,
    fitting: dict[str, Any],
    overwrite: Overwrite = False,
) -> None:
    """Rank fluid models, and find their parameters."""
    with working() as progress:
        claim(out, rheoid.Identification, overwrite)
        shear, fitting["extension"] = _by_flow(paths, fitting["extension"])
        result = rheoid.identify(shear, progress=progress, **fitting)
    deliver(result, out, overwrite)


def _by_flow(paths: list[Path], patterns: list[str]) -> tuple[list[Path], list[Path]]:
    """The files in shear and in extension. A pattern picks from those given, or else adds more."""
    from rheoid.readers.words.patterns import matches

    stretched: list[Path] = []
    for pattern in patterns:
        named = Path(pattern)
        picked = [] if named.is_file() else [path for path in paths if matches(pattern, path)]
        stretched += picked or expanded([named])
    once = {path.resolve(): path for path in stretched}
    return [path for path in paths if path.resolve() not in once], list(once.values())
