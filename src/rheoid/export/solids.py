"""The solid to export, and what is said of it in the files."""

from pathlib import Path

from rheoid.errors import InputError
from rheoid.export.units import Scale
from rheoid.results import Material
from rheoid.results.solid import SolidMaterial

Source = SolidMaterial | Material | str | Path
PET_DENSITY = 1335.0  # amorphous


def solid_material(source: Source) -> SolidMaterial:
    if isinstance(source, SolidMaterial):
        return source
    if str(source).lower() == "pet" and not Path(str(source)).is_file():
        from rheoid.models.solids.buckley import PET

        return SolidMaterial(law="buckley", constants=dict(PET.constants), density=PET_DENSITY)
    if isinstance(source, Material) or _is_fluid(source):
        place = "This" if isinstance(source, Material) else f"{source}: this"
        raise InputError(
            f"{place} is a fluid, and a VUMAT is for a solid. "
            "Give a material that solid fit wrote, or the preset pet."
        )
    return SolidMaterial.load(source)


def _is_fluid(path: str | Path) -> bool:
    try:
        Material.load(path)
    except InputError:
        return False
    return True


def caveats(material: SolidMaterial, scale: Scale) -> list[str]:
    """How far the material can be trusted."""
    said = []
    if material.adequate is False:
        said.append("WARNING: this material was judged inadequate, and is not to be trusted.")
    if material.verdict:
        said.append(f"The fit's verdict: {material.verdict}")
    if not (seen := material.coverage):
        return [*said, "No range of data is recorded for this material: check it against yours."]
    spans = {
        f"temperature ({scale.spelt})": [each - scale.zero for each in seen.temperature],
        "nominal rate (1/s)": seen.rate,
        "stretch": seen.stretch,
        "area stretch": seen.area,
        "biaxiality (-0.5 is uniaxial, 1 equibiaxial)": seen.biaxiality,
    }
    ranges = "; ".join(f"{name} {low:.4g} to {high:.4g}" for name, (low, high) in spans.items())
    unloading = "with" if seen.unloading else "without"
    return [*said, f"The data covers {ranges}; {unloading} unloading. Beyond that it extrapolates."]
