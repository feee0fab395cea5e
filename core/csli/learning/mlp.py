"""A classifier with one hidden layer, trained on soft labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

Jitter = Callable[[np.ndarray, np.random.Generator], np.ndarray]
"""Perturbs a batch of standardised inputs."""

_BATCH = 512


@dataclass(frozen=True, eq=False)
class Perceptron:
    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        """Those that meet the inputs."""
        return self.hidden_weights

    def hidden(self, inputs: np.ndarray) -> np.ndarray:
        return np.maximum(inputs @ self.hidden_weights + self.hidden_bias, 0)

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        return self.hidden(inputs) @ self.output_weights + self.output_bias

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """The probability of each output, along the last axis."""
        return softmax(self.logits(inputs), axis=-1)


def noise_from(table: np.ndarray) -> Jitter:
    """Drawing noise costs more than a training step, so batches reuse the rows of one table."""

    def jitter(batch: np.ndarray, random: np.random.Generator) -> np.ndarray:
        start = random.integers(len(table) - len(batch))
        return batch + table[start : start + len(batch)]

    return jitter


def fit_perceptron(
    inputs: np.ndarray,
    targets: np.ndarray,
    *,
    width: int,
    steps: int,
    decay: float,
    jitter: Jitter,
    peak_rate: float = 2e-3,
    seed: int = 0,
) -> Perceptron:
    """Minimise cross-entropy with AdamW. The sum of a row of `targets` is its weight.

    Ready-made perceptrons take neither soft labels nor fresh noise for each batch, and the
    noise is what lets a few hundred pictures suffice.
    """
    random = np.random.default_rng(seed)
    spread_sample = inputs[:: max(len(inputs) // 20_000, 1)].astype(np.float32)
    mean, deviation = spread_sample.mean(axis=0), spread_sample.std(axis=0) + 1e-3
    parameters = [
        *_initial_layer(inputs.shape[1], width, random),
        *_initial_layer(width, targets.shape[1], random),
    ]
    moments = [(np.zeros_like(p), np.zeros_like(p)) for p in parameters]
    for step in range(1, steps + 1):
        rows = random.integers(len(inputs), size=_BATCH)
        batch = jitter((inputs[rows] - mean) / deviation, random)
        gradients = _gradients(Perceptron(*parameters), batch, targets[rows].astype(np.float32))
        rate = peak_rate * min(10 * step / steps, float(1 + np.cos(np.pi * step / steps)) / 2)
        for parameter, gradient, (first, second) in zip(
            parameters, gradients, moments, strict=True
        ):
            first += 0.1 * (gradient - first)
            second += 0.001 * (gradient * gradient - second)
            parameter *= 1 - rate * decay
            parameter -= rate * first / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)
    weights, bias, *output = parameters
    weights /= deviation[:, None]
    return Perceptron(weights, bias - mean @ weights, *output)


def _initial_layer(
    inputs: int, outputs: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    weights = random.uniform(-1, 1, (inputs, outputs)) / np.sqrt(inputs)
    return weights.astype(np.float32), np.zeros(outputs, np.float32)


def _gradients(network: Perceptron, inputs: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    hidden = network.hidden(inputs)
    predicted = softmax(hidden @ network.output_weights + network.output_bias, axis=1)
    # Vanishing probabilities would become subnormal numbers, on which products crawl.
    predicted[predicted < 1e-7] = 0
    error = (predicted * targets.sum(axis=1, keepdims=True) - targets) / len(inputs)
    hidden_error = (error @ network.output_weights.T) * (hidden > 0)
    return [inputs.T @ hidden_error, hidden_error.sum(axis=0), hidden.T @ error, error.sum(axis=0)]
