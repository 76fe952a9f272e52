"""What is said of a solid in its exported files."""

from rheoid.export.units import Scale
from rheoid.results.solid import SolidMaterial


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
