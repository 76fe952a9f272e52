"""From what a user types to the gap in which a flow may band."""

from rheoid.results.material import GapSettings
from rheoid.simulate import Gap
from rheoid.workflows.options import check_range

LEAST_DIFFUSION = 0.004  # the mesh that resolves a band's edge is then too costly to fit with
LEAST_CURVATURE = 1e-6  # with none, nothing would start a band


def gap_settings(diffusion: float | None, curvature: float | None) -> GapSettings:
    """The solver's defaults where none is given, on a mesh as fine as the diffusion length."""
    usual = Gap()
    diffusion = usual.diffusion if diffusion is None else diffusion
    curvature = usual.curvature if curvature is None else curvature
    check_range("diffusion", diffusion, LEAST_DIFFUSION, 1)
    check_range("curvature", curvature, LEAST_CURVATURE, 1)
    return GapSettings(cells=Gap.cells_for(diffusion), diffusion=diffusion, curvature=curvature)
