"""Wrong proposals made from true objects: pieces of them that spill into the background."""

import numpy as np

from csli.dataset import Annotation
from csli.masks import Mask


def wrong_cuts(truth: Annotation, random: np.random.Generator, each: int = 24):
    """Yield (class, mask). No mask holds a whole object, and three in four spill far beyond it."""
    background = np.ones(truth.shape, bool)
    for item in truth.objects:
        background[item.mask.window] &= ~item.mask.crop
    rows, columns = np.indices(truth.shape)
    for item in truth.objects:
        inside = item.mask.to_array()
        radius = np.sqrt(item.mask.area)
        for _ in range(each):
            angle = random.uniform(0, 2 * np.pi)
            along = rows * np.sin(angle) + columns * np.cos(angle)
            piece = inside & (along < np.quantile(along[inside], random.uniform(0.3, 0.8)))
            if not piece.any():
                continue
            if random.random() < 0.75:
                row, column = random.choice(np.argwhere(piece))
                reach = radius * random.uniform(0.6, 1.3)
                piece = piece | (background & (np.hypot(rows - row, columns - column) < reach))
            yield item.category, Mask.from_array(piece)
