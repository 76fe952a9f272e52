"""A material's file."""

from rheoid.results.material import Material
from rheoid.results.solid import SolidMaterial


def files(material: Material | SolidMaterial) -> dict[str, str]:
    return {Material.FILE: material.model_dump_json(indent=2, exclude_none=True)}
