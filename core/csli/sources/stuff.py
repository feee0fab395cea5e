"""One proposal for each class of stuff: where it wins, once the class map follows the edges."""

import numpy as np
from scipy import ndimage

from csli.data.evidence import Proposal
from csli.data.masks import masks_from_labels
from csli.data.resample import resample
from csli.utils.guided_filter import local_colour_models

_PLAUSIBLE = 0.2
_WINDOW = 5
_FINENESS = 3
_SMALLEST_SHARE = 1e-3


def stuff_regions(
    picture: np.ndarray, class_map: np.ndarray, is_stuff: np.ndarray
) -> tuple[tuple[int, Proposal, float], ...]:
    """Each region's class, proposal and score. `is_stuff` has an entry for background too."""
    labels = np.flatnonzero(class_map.max(axis=(1, 2)) >= _PLAUSIBLE)
    if not is_stuff[labels].any():
        return ()
    planes = _along_edges(picture, class_map[labels])
    regions = []
    for number, mask in masks_from_labels(planes.argmax(axis=0) + 1).items():
        if is_stuff[labels[number - 1]] and mask.area >= _SMALLEST_SHARE * planes[0].size:
            sureness = float(np.clip(mask.select(planes[number - 1]).mean(), 0, 1))
            regions.append(
                (int(labels[number - 1]) - 1, Proposal(mask, "stuff"), 0.5 + 0.45 * sureness)
            )
    return tuple(regions)


def _along_edges(picture: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """Each plane as a local linear function of colour (He and Sun's fast guided filter)."""
    shape = (picture.shape[0], picture.shape[1])
    grid = (_FINENESS * planes.shape[1], _FINENESS * planes.shape[2])
    channels = np.moveaxis(picture, 2, 0).astype(np.float32)
    colours = np.moveaxis(resample(channels, grid), 0, 2)
    models = local_colour_models(colours, np.moveaxis(resample(planes, grid), 0, 2), _WINDOW)
    models = resample(ndimage.uniform_filter(models, _WINDOW, axes=(2, 3)), shape)
    return (models[:, :3] * channels).sum(axis=1) + models[:, 3]
