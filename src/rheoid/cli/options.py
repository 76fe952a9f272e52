"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Out = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that are already there.")]
Columns = Annotated[
    list[str] | None,
    Option(
        metavar="NAME_OR_NUMBER=quantity[unit]",
        help="Say what a column holds, as in '5=strain[%]', or for some files only, as in "
        "'saos/*:4=angular_frequency[rad/s]'. Repeatable.",
    ),
]
Constants = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help="Give stretch tests a temperature, rate or mode, as in 'rate=0.01/s' or "
        "'mode=uniaxial', or some files only, as in '*hot*:temperature=85degC'. Repeatable.",
    ),
]
Select = Annotated[
    list[str] | None,
    Option(
        metavar="NUMBERS_OR_NAME",
        help="Use only these of the tests that inspect lists: 2,5-8 or part of a name. Repeatable.",
    ),
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask cluster, as tcp://HOST:8786, and not here."),
]
Diffusion = Annotated[
    float | None, Option(help="For banding: the stress diffusion length over the gap (0.03).")
]
Curvature = Annotated[
    float | None, Option(help="For banding: the gap over the inner radius (0.0001).")
]
ModelFiles = Annotated[
    list[Path] | None,
    Option(metavar="FILE.py", help="Run this file for models of your own. Repeatable."),
]


def with_constants(columns: list[str] | None, constants: list[str] | None) -> list[str]:
    """`--column` and `--set` as the one list that the readers take."""
    return [*(columns or ()), *(f"--set {text}" for text in constants or ())]
