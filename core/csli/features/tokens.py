"""What the class head sees of each patch."""

import numpy as np
from scipy.special import softmax

_SHARPNESS = 6.0


def unit_tokens(tokens: np.ndarray) -> np.ndarray:
    """Tokens as (patches, channels), each of length one."""
    flat = tokens.reshape(-1, tokens.shape[-1]).astype(np.float32)
    return flat / np.linalg.norm(flat, axis=1, keepdims=True)


def with_context(tokens: np.ndarray) -> np.ndarray:
    """Each token beside the mean of those like it, as (patches, 2 × channels).

    A patch of fur does not tell a cat from a dog; the rest of the animal does.
    """
    flat, units = tokens.reshape(-1, tokens.shape[-1]).astype(np.float32), unit_tokens(tokens)
    return np.hstack([flat, softmax(_SHARPNESS * units @ units.T, axis=1) @ flat])
