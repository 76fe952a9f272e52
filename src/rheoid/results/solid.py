"""A solid's law with numbers in it: material.json."""

from typing import TYPE_CHECKING, Any, Literal

from rheoid.results.stored import Stored

if TYPE_CHECKING:
    from rheoid.models.solids.law import Solid

Span = tuple[float, float]


class Coverage(Stored):
    """What the data spans.

    `stretch` is of the largest in-plane stretch and `area` of the two's product. `rate` is of each
    curve's typical largest nominal rate, in 1/s. `biaxiality` is the smaller in-plane true strain
    over the larger: -0.5 for uniaxial, 0 for constant width and 1 for equibiaxial.
    """

    temperature: Span
    rate: Span
    stretch: Span
    area: Span
    biaxiality: Span
    unloading: bool


class SolidMaterial(Stored):
    """`adequate` and `verdict` repeat the judgement of the fit that the material came from."""

    format: Literal[1] = 1
    law: Literal["buckley", "hybrid", "learned"]
    constants: dict[str, Any]
    density: float | None = None
    coverage: Coverage | None = None
    adequate: bool | None = None
    verdict: str | None = None

    def solid(self) -> "Solid":
        """These numbers, ready to simulate."""
        from rheoid.models.solids.catalogue import LAWS
        from rheoid.models.solids.law import Solid

        return Solid(LAWS[self.law], self.constants)
