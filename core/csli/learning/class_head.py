"""The class map: each patch's probability of background and of every class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from csli.data.resample import resample
from csli.learning.lessons import Patches
from csli.learning.linear import Linear, fit_linear
from csli.learning.mlp import Perceptron, fit_perceptron, noise_from
from csli.learning.tokens import CHANNELS, with_context

_TOKEN_NOISE = 0.7
_PICTURE_NOISE = 0.5
_NOISE_ROWS = 4096
_BALANCE = 0.5
# Divided by the number of pictures. What an earlier head knows is changed more reluctantly.
_PENALTY, _PENALTY_ON_KNOWN = 0.15, 3.0
_LEAST_PICTURES = 10
_NEW_SHARE = 0.02
_FLOOR = 1e-5
_NEVER = -60.0
_WITHOUT_EARLIER = 2 * CHANNELS


@dataclass(frozen=True, eq=False)
class Head:
    """A classifier, or a correction to what an earlier one says."""

    layer: Linear | Perceptron
    prior: "Head | None" = None
    inherit: np.ndarray | None = None
    """(the prior's labels, own labels): where each of the prior's probabilities goes."""

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        logits = self.layer.logits(inputs[..., : len(self.layer.weights)].astype(np.float32))
        if self.prior and self.inherit is not None:
            logits += _offsets(self.prior, self.inherit, inputs)
        return softmax(logits, axis=-1)

    def relabelled(self, inherit: np.ndarray) -> "Head":
        """The same head, with labels that are sums of its own."""
        width, labels = len(self.layer.weights), inherit.shape[1]
        nothing = Linear(np.zeros((width, labels), np.float32), np.zeros(labels, np.float32))
        return Head(nothing, self, inherit)


def _offsets(prior: Head, inherit: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return np.log(prior.predict(inputs) @ inherit + _FLOOR)


def fit_correction(pictures: Sequence[Patches], prior: Head, inherit: np.ndarray) -> Head:
    """A linear correction to a head. Labels to which `inherit` gives nothing are new ones."""
    inputs = np.concatenate([p.inputs[:, :_WITHOUT_EARLIER] for p in pictures], dtype=np.float32)
    targets = np.concatenate([picture.fractions for picture in pictures], dtype=np.float32)
    totals = targets.sum(axis=0)
    balance = (totals / totals.sum() + 1e-4) ** -_BALANCE
    penalties = np.full(len(totals), _PENALTY / max(len(pictures), _LEAST_PICTURES))
    known = inherit.any(axis=0)
    inherit = np.where(known, inherit, _NEW_SHARE * (totals > 0)).astype(np.float32)
    penalties[known] = _PENALTY_ON_KNOWN / len(pictures)
    balance[known] = balance[0]
    offsets = np.concatenate([_offsets(prior, inherit, picture.inputs) for picture in pictures])
    layer = fit_linear(inputs, targets * balance, penalties, offsets)
    return Head(layer, prior, inherit)


def fit_thorough_head(pictures: Sequence[Patches], steps: int = 1500) -> Head:
    """Noise on every input, and shifts as large as those between pictures, prevent overfitting."""
    # The other inputs help to tell kinds of stuff apart, and hinder where things have a ground.
    width = _WITHOUT_EARLIER if any(p.fractions[:, 0].any() for p in pictures) else None
    pictures = [replace(p, inputs=p.inputs[:, :width]) for p in pictures if len(p.inputs)]
    inputs = np.concatenate([picture.inputs for picture in pictures])
    means = np.stack([picture.inputs.mean(axis=0, dtype=np.float32) for picture in pictures])
    means /= inputs[:: len(pictures)].astype(np.float32).std(axis=0) + 1e-3

    random = np.random.default_rng(0)
    first, second = random.integers(len(means), size=(2, _NOISE_ROWS))
    noise = _TOKEN_NOISE * random.standard_normal((_NOISE_ROWS, inputs.shape[1]), np.float32)
    noise += _PICTURE_NOISE * (means[first] - means[second])
    targets = np.concatenate([picture.fractions for picture in pictures])
    network = fit_perceptron(
        inputs, targets, width=256, steps=steps, decay=0.3, jitter=noise_from(noise)
    )
    # A label with no example is ruled out, as background is where every pixel has a class.
    bias = np.where(targets.any(axis=0), network.output_bias, _NEVER).astype(np.float32)
    return Head(replace(network, output_bias=bias))


def predict_class_map(head: Head, layers: np.ndarray) -> np.ndarray:
    """Probabilities as (1 + classes, rows, columns), background first."""
    return head.predict(with_context(layers)).T.reshape(-1, *layers.shape[:2])


def mean_class_map(head: Head, views: Sequence[np.ndarray]) -> np.ndarray:
    """Over several views' layers, on the finest of their grids."""
    maps = [predict_class_map(head, layers) for layers in views]
    finest = max(own.shape[1:] for own in maps)
    return np.mean([resample(own, (finest[0], finest[1])) for own in maps], axis=0)
