"""A solid from its file, or the preset."""

from pathlib import Path

from rheoid.errors import InputError
from rheoid.results import Material
from rheoid.results.solid import Coverage, SolidMaterial
from rheoid.workflows.arguments import checked

Source = SolidMaterial | Material | str | Path
PET_DENSITY = 1330.0  # as in the PET paper
PET_COVERAGE = Coverage(
    temperature=(358.15, 388.15),
    rate=(1, 100),
    stretch=(1, 4),
    area=(1, 14),
    biaxiality=(-0.5, 1),
    unloading=False,
)


@checked
def solid_material(source: Source) -> SolidMaterial:
    """The solid in a material.json, or "pet" for the Buckley model with PET's constants."""
    if isinstance(source, SolidMaterial):
        return source
    if str(source).lower() == "pet" and not Path(str(source)).is_file():
        from rheoid.models.solids.buckley import PET

        return SolidMaterial(
            law="buckley", constants=dict(PET.constants), density=PET_DENSITY, coverage=PET_COVERAGE
        )
    if isinstance(source, Material) or _is_fluid(source):
        place = "This" if isinstance(source, Material) else f"{source}: this"
        raise InputError(
            f"{place} is a fluid, and a solid is needed. "
            "Give a material that solid fit wrote, or the preset pet."
        )
    return SolidMaterial.load(source)


def _is_fluid(path: str | Path) -> bool:
    try:
        Material.load(path)
    except InputError:
        return False
    return True
