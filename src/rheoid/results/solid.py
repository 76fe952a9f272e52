"""A solid's law with numbers in it: material.json."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from rheoid.measurements import ZERO_CELSIUS
from rheoid.results.stored import Stored

if TYPE_CHECKING:
    from rheoid.models.solids.law import Solid

Span = tuple[float, float]
# How far beyond its data a quantity may go unremarked: a factor, and then a margin.
_SLACK = {
    "temperature": (1, 1),
    "rate": (1.3, 0),
    "stretch": (1.03, 0),
    "area": (1.05, 0),
    "biaxiality": (1, 0.1),
}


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

    @classmethod
    def of(cls, paths: Sequence[Any]) -> Self:
        """From anything with a `time`, a `temperature`, a `stretch_1` and a `stretch_2`."""
        found: dict[str, list[float]] = {name: [] for name in _SLACK}
        unloading = False
        for path in paths:
            columns = (
                np.reshape(each, (-1, np.shape(path.time)[-1]))
                for each in (path.time, path.stretch_1, path.stretch_2)
            )
            found["temperature"] += [np.min(path.temperature), np.max(path.temperature)]
            for time, *stretches in zip(*columns, strict=True):
                reached = np.isfinite(stretches[0])
                less, more = np.sort(np.c_[[1, 1], np.array(stretches)[:, reached]], axis=0)
                peak = more.argmax()
                found["stretch"] += [1, more[peak]]
                found["area"] += [(less * more).min(), (less * more).max()]
                unloading |= bool(np.any(np.maximum.accumulate(more) > 1.05 * more))
                if more[peak] > 1.02:
                    found["biaxiality"].append(np.log(less[peak]) / np.log(more[peak]))
                    # Over the middle of the stretching, so that a pause at either end is left out.
                    start, end = np.interp(
                        [0.1, 0.9],
                        np.maximum.accumulate(more[1:] - 1) / (more[peak] - 1),
                        time[reached],
                    )
                    found["rate"].append(0.8 * (more[peak] - 1) / max(end - start, 1e-12))
        spans = {name: (min(each, default=0), max(each, default=0)) for name, each in found.items()}
        return cls.model_validate(spans | {"unloading": unloading})

    def caution(self, path: Any) -> str:
        """How a path leaves what the data covers, or nothing."""
        asked, beyond = self.of([path]), []
        for name, (factor, margin) in _SLACK.items():
            (least, most), (low, high) = getattr(asked, name), getattr(self, name)
            moved = asked.stretch[1] > 1.02 or name == "temperature"
            for value in (least,) * (least < low / factor - margin) + (most,) * (
                most > high * factor + margin
            ):
                shift, unit = (
                    (ZERO_CELSIUS, " °C") if name == "temperature" else (0, "/s" * (name == "rate"))
                )
                span = f"{low - shift:.3g} to {high - shift:.3g}"
                beyond += [f"{name} {value - shift:.3g}{unit}, against {span}"] * moved
        beyond += ["unloading"] * (asked.unloading and not self.unloading)
        return f"The path goes beyond the material's data: {'; '.join(beyond)}." if beyond else ""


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
