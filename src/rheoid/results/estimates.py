"""The outcome of `estimate`: result.json."""

from typing import Any, Literal

from pydantic import Field

from rheoid.results.estimator import Linear, Parameter, Protocol
from rheoid.results.identification import Input, Message
from rheoid.results.material import Estimate, Material
from rheoid.results.stored import Stored


class Answer(Stored):
    """One model's account of a sample. `misfit` is its worst test's error beyond the noise.

    A forest gives no `weight`, and gives `spreads`, the standard deviations of its trees' votes.
    """

    model: str
    weight: float | None
    tied: bool
    misfit: float
    parameters: dict[str, Estimate]
    spreads: dict[str, float] | None = None


class Sample(Stored):
    """`ranking` is best first, and empty where there is a `refusal`.

    `basis` says where the `linear` properties came from, and `material` is the first model's.
    """

    name: str
    inputs: list[Input] = Field(default_factory=list)
    refusal: str | None = None
    warnings: list[Message] = Field(default_factory=list)
    linear: Linear | None = None
    basis: Literal["own sweep", "given", "reference"] | None = None
    ranking: list[Answer] = Field(default_factory=list)
    material: Material | None = None


class Applied(Stored):
    """An estimator that was used."""

    model: str
    title: str
    parameters: dict[str, Parameter]


class Estimates(Stored):
    format: Literal[1] = 1
    method: Literal["atlas", "forest"]
    protocol: Protocol
    estimators: list[Applied]
    warnings: list[Message]
    samples: list[Sample]
    inputs: list[Input]
    options: dict[str, Any]
    version: str

    @property
    def answered(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.ranking]
