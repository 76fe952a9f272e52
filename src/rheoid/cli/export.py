"""The export command."""

import sys
import warnings
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from rheoid.cli.options import Out, Overwrite
from rheoid.errors import InputError


class Target(StrEnum):
    RHEOTOOL = "rheotool"
    OPENFOAM = "openfoam"
    VUMAT = "vumat"


def export(
    material: Annotated[str, Argument(help="A material.json, or the preset pet.")],
    to: Annotated[
        Target,
        Option(
            case_sensitive=False,
            help="rheotool and openfoam take a fluid. vumat takes a solid, for Abaqus/Explicit.",
        ),
    ],
    out: Out,
    density: Annotated[
        float | None, Option(metavar="KG/M3", help="Needed unless the material has one.")
    ] = None,
    solver_version: Annotated[
        str | None,
        Option(metavar="VERSION", help="openfoam: v2412 (the default), 11 or dev. rheotool: 9."),
    ] = None,
    log_conformation: Annotated[
        bool, Option("--log-conformation", help="rheotool: the form for high Weissenberg numbers.")
    ] = False,
    units: Annotated[
        str | None,
        Option(metavar="mm-MPa|SI", help="vumat: the model's. By default mm-MPa, with tonnes."),
    ] = None,
    temperature_unit: Annotated[
        str | None, Option(metavar="K|C", help="vumat: the model's. By default K.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="vumat: the material's name.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a material as a solver's input."""
    from rheoid.export import openfoam, rheotool, vumat
    from rheoid.export.cfd.fluids import fluid_material
    from rheoid.export.cfd.solvers import find_solver
    from rheoid.export.units import SCALES, SYSTEMS, chosen
    from rheoid.workflows.solid.materials import solid_material

    if to is Target.VUMAT:
        _refuse(to, solver_version=solver_version, log_conformation=log_conformation)
        units = "mm-MPa" if units is None else units
        temperature_unit = "K" if temperature_unit is None else temperature_unit
        solid = solid_material(material)
        paths = vumat(
            solid,
            out,
            units=units,
            temperature_unit=temperature_unit,
            density=density,
            name=name,
            overwrite=overwrite,
        )
        print(f"Units: {chosen('--units', units, SYSTEMS).spelt}.")
        print(f"Temperature: {chosen('--temperature-unit', temperature_unit, SCALES).spelt}.")
        adequate, verdict = solid.adequate, solid.verdict
    else:
        not_si = units is not None and units.upper() != "SI"
        _refuse(to, units=not_si, temperature_unit=temperature_unit, name=name)
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as said:
            paths = (rheotool if to is Target.RHEOTOOL else openfoam)(
                material,
                out,
                density=density,
                solver_version=solver_version,
                log_conformation=log_conformation,
                overwrite=overwrite,
            )
        for warning in said:
            print(f"rheoid: {warning.message}", file=sys.stderr)
        print(f"For the constant folder of a case in {find_solver(to, solver_version).title}.")
        fluid = fluid_material(material)
        adequate, verdict = fluid.adequate, fluid.verdict
    print(f"Wrote {', '.join(map(str, paths))}")
    if adequate is False:
        print(f"rheoid: this material is not to be trusted. {verdict or ''}", file=sys.stderr)


def _refuse(to: Target, **options: object) -> None:
    for name, given in options.items():
        if given:
            raise InputError(f"--{name.replace('_', '-')} is not for --to {to}. Leave it out.")
