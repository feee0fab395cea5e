"""The local linear models of He and Sun's fast guided filter (2015)."""

import numpy as np
from scipy import ndimage

_RIDGE = 60.0


def local_colour_models(
    colours: np.ndarray, planes: np.ndarray, window: int, wanted: np.ndarray | None = None
) -> np.ndarray:
    """(planes, 4, height, width): slopes for red, green and blue, and a level, for each plane.

    `colours` and `planes` have their channels last. Outside `wanted`, the models are 0.
    """

    def mean(values: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter(values, window, axes=(0, 1))[near]

    near = np.ones(colours.shape[:2], bool) if wanted is None else wanted
    colour, level = mean(colours)[:, :, None], mean(planes)[:, None, :]
    covariance = mean(colours[..., None] * colours[..., None, :]) - colour * colour.mT
    joint = mean(colours[..., None] * planes[..., None, :]) - colour * level
    slopes = np.linalg.solve(covariance + _RIDGE * np.eye(3), joint)
    models = np.zeros((*near.shape, 4, planes.shape[2]), np.float32)
    models[near] = np.concatenate([slopes, level - colour.mT @ slopes], axis=1)
    return models.transpose(3, 2, 0, 1)
