"""The export command."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from rheoid.cli.options import Out, Overwrite


class Target(StrEnum):
    VUMAT = "vumat"


def export(
    material: Annotated[str, Argument(help="A material.json, or the preset pet.")],
    to: Annotated[Target, Option(case_sensitive=False, help="vumat is for Abaqus/Explicit.")],
    out: Out,
    units: Annotated[
        str, Option(metavar="mm-MPa|SI", help="The model's. mm-MPa has tonnes and seconds.")
    ] = "mm-MPa",
    temperature_unit: Annotated[str, Option(metavar="K|C", help="The model's.")] = "K",
    density: Annotated[
        float | None, Option(metavar="KG/M3", help="By default, the material's.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The material's name in the solver.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a material as a solver's input."""
    from rheoid.export import vumat
    from rheoid.export.units import SCALES, SYSTEMS, chosen
    from rheoid.workflows.solid.materials import solid_material

    match to:
        case Target.VUMAT:
            stored = solid_material(material)
            paths = vumat(
                stored,
                out,
                units=units,
                temperature_unit=temperature_unit,
                density=density,
                name=name,
                overwrite=overwrite,
            )
            print(f"Units: {chosen('--units', units, SYSTEMS).spelt}.")
            print(f"Temperature: {chosen('--temperature-unit', temperature_unit, SCALES).spelt}.")
    print(f"Wrote {', '.join(map(str, paths))}")
    if stored.adequate is False:
        print(f"rheoid: this material is not to be trusted. {stored.verdict}", file=sys.stderr)
