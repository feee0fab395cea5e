"""What the heads see of each patch."""

import numpy as np
from scipy.special import softmax

CHANNELS = 384
LAYERS = (12, 6)
"""DINOv2's last layer says what a patch is part of, and its middle one what it is made of."""
WIDTH = 3 * CHANNELS + 256 + 2
"""Of a descriptor: what `with_context` gives, SAM's coarse features, and the patch's chroma."""
CHROMA = slice(WIDTH - 2, WIDTH)
_SAM = slice(3 * CHANNELS, CHROMA.start)
_SHARPNESS = 6.0


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32, copy=False)
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))


def unit_tokens(tokens: np.ndarray) -> np.ndarray:
    """Tokens as (patches, channels), each of length one."""
    return unit(tokens.reshape(-1, tokens.shape[-1]))


def with_context(layers: np.ndarray) -> np.ndarray:
    """For each patch: its last token, the mean of those like it, and its earlier tokens.

    A patch of fur does not tell a cat from a dog; the rest of the animal does.
    """
    last, earlier = np.hsplit(layers.reshape(-1, layers.shape[-1]).astype(np.float32), [CHANNELS])
    units = unit_tokens(last)
    return np.hstack([last, softmax(_SHARPNESS * units @ units.T, axis=1) @ last, earlier])


def directions(descriptors: np.ndarray) -> np.ndarray:
    """What kernels compare of each patch, of length 1. DINOv2 and SAM weigh the same."""
    parts = [unit(descriptors[:, part]) for part in (slice(CHANNELS), _SAM)]
    return np.hstack(parts) * np.float32(0.5**0.5)
