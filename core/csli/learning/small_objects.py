"""What finds small and crowded objects: for each pixel, how deep in an object it lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csli.data.evidence import NoiseModel
from csli.learning.class_head import Head, fit_quick_head
from csli.learning.lessons import CloseLook, Lesson, Patches, destinations
from csli.learning.mlp import Perceptron, fit_perceptron, noise_from
from csli.learning.pixels import COLOURS

DEPTHS = np.array([0, 0.5, 1], np.float32)
"""The pixel head's labels after background: from an object's rim to its middle."""
_COMPONENTS = 32
_MOST_PATCHES = 25_000
_MOST_PIXELS = 200_000
_REMEMBERED = 12_000
_FILTER_NOISE, _COLOUR_NOISE, _TOKEN_NOISE = 0.2, 1.0, 1.0
# Grey pictures have no spread of colour, and must not make the head hypersensitive to it.
_LEAST_COLOUR_SPREAD = 0.15


@dataclass(frozen=True, eq=False)
class CrowdModel:
    classes: np.ndarray
    """Which of the model's classes it finds."""
    size: float
    """The side of a typical object, in the pictures' own pixels."""
    class_head: Head
    basis: np.ndarray
    """(channels, components): what the pixel head sees of a token."""
    pixel_head: Perceptron
    memory: Patches
    """Some of the pixel head's examples, so that teaching it more does not make it forget."""
    noise: NoiseModel
    regressor: Perceptron | None = None
    """Without one, a cut's score is a fixed formula for the chance that it is right."""


def fit_crowd(
    lessons: Sequence[Lesson],
    names: Sequence[str],
    small: Sequence[str],
    base: CrowdModel | None = None,
    base_names: Sequence[str] = (),
    effort: int = 1,
) -> CrowdModel:
    """It finds those of the model's `names` that are `small`. `base` came with `base_names`."""
    looks = [(s.close_look, destinations(s.names, small)) for s in lessons if s.close_look]
    patches = [look.patches.relabelled(to, _MOST_PATCHES // len(looks) + 1) for look, to in looks]
    sizes = [
        size
        for s in lessons
        for n, size in zip(s.names, s.sizes, strict=True)
        if size and n in small
    ]
    classes = np.array([names.index(name) for name in small])
    inherit = destinations([base_names[index] for index in base.classes], small) if base else None
    if base and inherit is not None and not sizes:
        head = base.class_head.relabelled(inherit)
        return CrowdModel(
            classes,
            base.size,
            head,
            base.basis,
            base.pixel_head,
            base.memory,
            base.noise,
            base.regressor,
        )
    basis = base.basis if base else _main_directions(patches)
    pixels = [_pixels(look, to, basis, _MOST_PIXELS // len(looks) + 1) for look, to in looks]
    pixels += [base.memory] if base else []
    inputs = np.concatenate([part.inputs for part in pixels])
    targets = np.concatenate([part.fractions for part in pixels])
    kept = np.random.default_rng(0).permutation(len(inputs))[:_REMEMBERED]
    return CrowdModel(
        classes,
        float(np.median(sizes)),
        fit_quick_head(patches, base.class_head if base else None, inherit),
        basis,
        _fit_pixel_head(inputs, targets, effort * min(600 + 100 * len(pixels), 1500)),
        Patches(inputs[kept], targets[kept]),
        NoiseModel.of_confidences(),
    )


def _main_directions(patches: Sequence[Patches]) -> np.ndarray:
    tokens = np.concatenate([part.inputs for part in patches])
    tokens = tokens[:: len(tokens) // 8000 + 1].astype(np.float32)
    tokens -= tokens.mean(axis=0)
    return np.ascontiguousarray(np.linalg.eigh(tokens.T @ tokens)[1][:, -_COMPONENTS:])


def _pixels(look: CloseLook, to: np.ndarray, basis: np.ndarray, most: int) -> Patches:
    components = look.patches.inputs.astype(np.float32) @ basis
    blended = np.einsum(
        "pc,pck->pk", look.blend[:most].astype(np.float32), components[look.corners[:most]]
    )
    inside = 1 - to[look.labels[:most], :1]
    levels = np.maximum(1 - np.abs(look.depths[:most, None] - DEPTHS) / DEPTHS[1], 0)
    inputs = np.hstack([look.filters[:most], blended], dtype=np.float16)
    return Patches(inputs, np.hstack([1 - inside, inside * levels], dtype=np.float16))


def _fit_pixel_head(inputs: np.ndarray, targets: np.ndarray, steps: int) -> Perceptron:
    widths = [inputs.shape[1] - COLOURS - _COMPONENTS, COLOURS, _COMPONENTS]
    noise = np.random.default_rng(0).standard_normal((4096, inputs.shape[1]), np.float32)
    noise *= np.repeat([_FILTER_NOISE, _COLOUR_NOISE, _TOKEN_NOISE], widths)
    return fit_perceptron(
        inputs.astype(np.float32),
        targets,
        width=48,
        steps=steps,
        decay=0.1,
        jitter=noise_from(noise),
        peak_rate=1e-2,
        least_deviation=np.repeat([0, _LEAST_COLOUR_SPREAD, 0], widths),
    )
