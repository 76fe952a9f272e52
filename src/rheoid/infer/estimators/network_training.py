"""Train a perceptron with RMSprop. Importing this module imports JAX."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from rheoid.infer.estimators.network import Network, forward
from rheoid.measurements import Array

Loss = Callable[[jax.Array, jax.Array], jax.Array]
_BATCH, _RATE = 64, 3e-3
_RMSPROP = optax.scale_by_rms(decay=0.9, eps=1e-12)


def squared_error(outputs: jax.Array, targets: jax.Array) -> jax.Array:
    return (outputs - targets) ** 2


def gumbel_loss(log_scale: jax.Array, residuals: jax.Array) -> jax.Array:
    """Minus the log-likelihood of residuals about a Gumbel distribution's mode."""
    z = residuals * jnp.exp(-log_scale)
    # Far below the mode exp(-z) would overflow, so it goes on along its tangent.
    inside = jnp.maximum(z, -20)
    return log_scale + z + jnp.exp(-inside) * (1 + inside - z)


def train_network(
    features: Array,
    targets: Array,
    hidden: Sequence[int],
    rng: np.random.Generator,
    epochs: int,
    loss: Loss = squared_error,
) -> Network:
    """Minimise the mean of `loss(outputs, targets)`, given both as [sample, column].

    The rate falls to zero along a cosine, so the last batch leaves no mark on the result.
    """
    centre, spread = features.mean(0), features.std(0)
    spread = np.where(spread > 1e-12 * abs(centre), spread, 1)
    inputs, wanted = (jnp.asarray(a, "float32") for a in ((features - centre) / spread, targets))
    sizes = [features.shape[1], *hidden, targets.shape[1]]
    layers: Any = [
        (rng.normal(0, before**-0.5, (before, after)), np.zeros(after))
        for before, after in pairwise(sizes)
    ]
    if loss is squared_error:
        layers[-1] = layers[-1][0], targets.mean(0)
    layers = jax.tree.map(np.float32, layers)
    carry = layers, _RMSPROP.init(layers)
    size = min(_BATCH, len(features))
    for epoch in range(epochs):
        order = rng.permutation(len(features))[: len(features) // size * size]
        rate = np.float32(_RATE * (1 + np.cos(np.pi * epoch / epochs)) / 2)
        carry = _epoch(carry, inputs, wanted, order.reshape(-1, size), rate, loss)
    (weights, biases), *rest = jax.tree.map(lambda each: np.array(each, float), carry[0])
    # The first layer takes over the scaling, so that the network applies to raw features.
    return Network(((weights / spread[:, None], biases - (centre / spread) @ weights), *rest))


@partial(jax.jit, static_argnames="loss")
def _epoch(
    carry: Any, inputs: jax.Array, targets: jax.Array, batches: Any, rate: Any, loss: Loss
) -> Any:
    def step(carry: Any, batch: jax.Array) -> tuple[Any, None]:
        layers, state = carry
        slopes = jax.grad(lambda at: loss(forward(at, inputs[batch]), targets[batch]).mean())
        moves, state = _RMSPROP.update(slopes(layers), state)
        return (jax.tree.map(lambda now, move: now - rate * move, layers, moves), state), None

    return jax.lax.scan(step, carry, batches)[0]
