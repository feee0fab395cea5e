"""What the class head sees of each patch."""

import numpy as np
from scipy.special import softmax

CHANNELS = 384
LAYERS = (12, 6)
"""DINOv2's last layer says what a patch is part of, and its middle one what it is made of."""
_SHARPNESS = 6.0


def unit_tokens(tokens: np.ndarray) -> np.ndarray:
    """Tokens as (patches, channels), each of length one."""
    flat = tokens.reshape(-1, tokens.shape[-1]).astype(np.float32)
    return flat / np.linalg.norm(flat, axis=1, keepdims=True)


def with_context(layers: np.ndarray) -> np.ndarray:
    """For each patch: its last token, the mean of those like it, and its earlier tokens.

    A patch of fur does not tell a cat from a dog; the rest of the animal does.
    """
    last, earlier = np.hsplit(layers.reshape(-1, layers.shape[-1]).astype(np.float32), [CHANNELS])
    units = unit_tokens(last)
    return np.hstack([last, softmax(_SHARPNESS * units @ units.T, axis=1) @ last, earlier])
