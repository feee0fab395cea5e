"""The class map: each patch's probability of background and of every class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from csli.features.tokens import with_context
from csli.learning.perceptron import Perceptron, fit_perceptron

_TOKEN_NOISE = 0.7
_PICTURE_NOISE = 0.5
_NOISE_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Patches:
    """A sample of one picture's patches, to learn from."""

    inputs: np.ndarray
    fractions: np.ndarray
    """(patches, 1 + classes): the share of each patch that each label covers."""


def sample_patches(tokens: np.ndarray, labels: np.ndarray, classes: int, most: int) -> Patches:
    """`labels` is a picture's class labels, with −1 where it is not labelled."""
    rows, columns = tokens.shape[:2]
    fractions = np.zeros((rows * columns, 1 + classes), np.float16)
    for label in np.unique(labels[labels >= 0]):
        plane = Image.fromarray((labels == label).astype(np.float32))
        fractions[:, label] = np.array(plane.resize((columns, rows), Image.Resampling.BOX)).ravel()
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(fractions.any(axis=1)))[:most]
    return Patches(with_context(tokens)[chosen].astype(np.float16), fractions[chosen])


def fit_class_head(pictures: Sequence[Patches], steps: int = 1500) -> Perceptron:
    """Noise on every input, and shifts as large as those between pictures, prevent overfitting."""
    pictures = [picture for picture in pictures if len(picture.inputs)]
    inputs = np.concatenate([picture.inputs for picture in pictures])
    means = np.stack([picture.inputs.mean(axis=0, dtype=np.float32) for picture in pictures])
    means /= inputs[:: len(pictures)].astype(np.float32).std(axis=0) + 1e-3

    # Drawing noise costs more than a training step, so batches reuse rows of one table.
    table = np.random.default_rng(0)
    first, second = table.integers(len(means), size=(2, _NOISE_ROWS))
    noise = _TOKEN_NOISE * table.standard_normal((_NOISE_ROWS, inputs.shape[1]), np.float32)
    noise += _PICTURE_NOISE * (means[first] - means[second])

    def jitter(batch: np.ndarray, random: np.random.Generator) -> np.ndarray:
        start = random.integers(_NOISE_ROWS - len(batch))
        return batch + noise[start : start + len(batch)]

    targets = np.concatenate([picture.fractions for picture in pictures])
    return fit_perceptron(inputs, targets, width=256, steps=steps, decay=0.3, jitter=jitter)


def predict_class_map(head: Perceptron, tokens: np.ndarray) -> np.ndarray:
    """Probabilities as (1 + classes, rows, columns), background first."""
    return head.predict(with_context(tokens)).T.reshape(-1, *tokens.shape[:2])
