"""A small tanh perceptron, trained by Bayesian-regularised Levenberg-Marquardt.

The weights' decay is set by the evidence at each epoch (MacKay's rule, in the Gauss-Newton form of
Foresee and Hagan). Weights run layer by layer and neuron by neuron, with the bias last.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from rheoid.measurements import Array

EPOCHS = 1000
PATIENCE, GAIN = 50, 0.01  # it has converged when so many epochs cut the error by less than this
WARM_UP = 10  # epochs before the evidence is heeded, which far from a fit would erase the weights


def predict(layers: Sequence[int], weights: Array, inputs: Array) -> Array:
    """Outputs[row, output] from inputs[row, input]."""
    return _forward(_matrices(layers, weights), inputs)[-1].T


def jacobian(layers: Sequence[int], weights: Array, inputs: Array, trust: Array) -> Array:
    """The derivatives[weight, output, row] of the outputs times `trust`[row, output]."""
    matrices = _matrices(layers, weights)
    signals = _forward(matrices, inputs)
    out, end = np.empty((len(weights), layers[-1], len(inputs))), len(weights)
    back = np.eye(layers[-1])[..., None] * trust.T
    for matrix, signal in zip(matrices[::-1], signals[-2::-1], strict=True):
        block = out[end - matrix.size : end].reshape(*matrix.shape, *out.shape[1:])
        np.multiply(back[:, None], signal[:, None], out=block[:, :-1])
        block[:, -1] = back
        back = np.tensordot(matrix[:, :-1], back, (0, 0)) * (1 - signal**2)[:, None]
        end -= matrix.size
    return out


def train(
    layers: Sequence[int],
    inputs: Array,
    targets: Array,
    trust: Array,
    rng: np.random.Generator,
    epochs: int = EPOCHS,
) -> Array:
    """Weights that lower the sum of (`trust` * error)^2. Inputs and targets should span -1 to 1."""

    def errors(weights: Array) -> Array:
        return (trust * (predict(layers, weights, inputs) - targets)).T.ravel()

    weights = np.concatenate([rng.normal(0, n**-0.5, (n + 1) * m) for n, m in pairwise(layers)])
    error, count, identity = errors(weights), np.count_nonzero(trust), np.eye(len(weights))
    decay, damping, history = 1e-3, 1.0, list[float]()
    for epoch in range(epochs):
        slopes = jacobian(layers, weights, inputs, trust).reshape(len(weights), -1)
        curvature = slopes @ slopes.T
        floor = 1e-12 * (1 + curvature.trace())
        if epoch >= WARM_UP:
            root = lapack.dpotrf(curvature + (decay + floor) * identity)[0]
            used = len(weights) - (decay + floor) * np.sum(lapack.dtrtri(root)[0] ** 2)
            noise = error @ error / max(count - used, 1)
            decay = min(noise * max(used, 1) / (weights @ weights + 1e-12), 1e6)
        cost = error @ error + decay * weights @ weights
        gradient = slopes @ error + decay * weights
        while True:
            damped = curvature + (decay + damping + floor) * identity
            trial = weights - lapack.dposv(damped, gradient)[1]
            tried = errors(trial)
            if tried @ tried + decay * trial @ trial < cost:
                break
            if (damping := damping * 4) > 1e10:
                return weights
        weights, error, damping = trial, tried, max(damping / 2, floor)
        history.append(float(error @ error))
        if epoch > 2 * PATIENCE and np.ptp(history[-PATIENCE:]) < GAIN * history[-1]:
            break
    return weights


def _matrices(layers: Sequence[int], weights: Array) -> list[Array]:
    ends = np.cumsum([(n + 1) * m for n, m in pairwise(layers)])
    parts = np.split(weights, ends[:-1])
    return [part.reshape(count, -1) for part, count in zip(parts, layers[1:], strict=True)]


def _forward(matrices: list[Array], inputs: Array) -> list[Array]:
    """Each layer's signals[neuron, row]. The last is linear."""
    signals = [inputs.T]
    for matrix in matrices:
        total = matrix[:, :-1] @ signals[-1] + matrix[:, -1:]
        signals.append(total if matrix is matrices[-1] else np.tanh(total))
    return signals
