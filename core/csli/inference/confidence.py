"""The chance that an inferred object is right."""

import numpy as np
from scipy.special import expit

from csli.data.evidence import NoiseModel
from csli.inference.block import Block, ObjectSet


def confidence_cues(
    block: Block, object_set: ObjectSet, owners: np.ndarray, expected_overlaps: np.ndarray
) -> np.ndarray:
    """(objects, 4) for a labelling: the best supporting score, eq. 28, class fraction and size."""
    segments = (owners[:, None] == np.arange(len(object_set))).astype(float)
    areas = np.maximum(block.sizes @ segments, 1)
    same_cluster = block.pools[:, None] == object_set.pools
    support = (block.score[:, None] * same_cluster * block.overlaps(segments)).max(axis=0)
    fraction = block.sizes @ (segments * block.fraction[:, object_set.pools]) / areas
    height, width = block.scene.evidence.shape
    return np.column_stack([support, expected_overlaps, fraction, np.log(areas / (height * width))])


def confidence(cues: np.ndarray, noise: NoiseModel) -> float:
    """Of one object. Without a fitted calibration, the best supporting score stands in."""
    if noise.calibration:
        return float(expit(cues @ noise.calibration[:-1] + noise.calibration[-1]))
    return float(noise.true_positive_chance(cues[0]) if noise.is_confidence else cues[0])
