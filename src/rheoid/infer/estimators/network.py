"""A ReLU perceptron as a few arrays, which NumPy alone applies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rheoid.measurements import Array


@dataclass(frozen=True, eq=False)
class Network:
    """Each layer is weights[input, output] and biases. A ReLU follows all but the last."""

    layers: tuple[tuple[Array, Array], ...]

    def __call__(self, features: Array) -> Array:
        """Outputs[..., output] from features[..., input]."""
        return forward(self.layers, features)


def forward(layers: Sequence[tuple[Any, Any]], state: Any) -> Any:
    """Operators only, so that training traces the same lines with JAX's arrays."""
    for weights, biases in layers[:-1]:
        state = state @ weights + biases
        state = state * (state > 0)
    weights, biases = layers[-1]
    return state @ weights + biases
