"""A drawn picture with proposals that are all wrong, from which EM still finds its objects.

The scores are those of a simulated scorer: each proposal's true overlap, with noise, or
now and then a number at random.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from csli.data.dataset import Annotation, Category, Object
from csli.data.evidence import NoiseModel
from csli.data.masks import Mask, overlaps
from csli.engine.config import SourceChoice
from csli.io.formats.coco_writer import write_results
from csli.utils.files import atomic_write

_SHAPE = (360, 600)
_NOISE, _WRONG = 0.06, 0.1
_SEED = 1
_PIECES = 40
PICTURE = "fruit.png"


def drawn_scene() -> tuple[np.ndarray, list[Object]]:
    """Two oranges that touch, and a banana that touches one of them."""
    y, x = np.indices(_SHAPE)
    left, right = (np.hypot(y - row, x - column) < 78 for row, column in ((135, 125), (160, 262)))
    banana = (np.hypot(y - 130, x - 390) < 185) & (np.hypot(y - 62, x - 362) > 200) & ~right
    masks = [("orange", left & ~right), ("orange", right), ("banana", banana)]
    pixels = (58, 74, 92) + 30 * (y / _SHAPE[0])[..., None]
    for name, mask in masks:
        depth = ndimage.distance_transform_edt(mask)[mask, None]
        colour = (250, 140, 20) if name == "orange" else (250, 220, 70)
        pixels[mask] = colour * (0.7 + 0.3 * (depth / depth.max()) ** 0.5)
    return pixels.astype(np.uint8), [Object(name, Mask.from_array(mask)) for name, mask in masks]


def _proposals(truth: list[Object], random: np.random.Generator) -> Iterator[Object]:
    """Both oranges as one; and straight cuts of each object, most of which spill over."""
    yield Object("orange", truth[0].mask | truth[1].mask)
    places = np.indices(_SHAPE)
    for item in truth * _PIECES:
        inside, angle = item.mask.to_array(), random.uniform(0, 2 * np.pi)
        along = np.tensordot([np.sin(angle), np.cos(angle)], places, 1)
        piece = inside & (along < np.quantile(along[inside], random.uniform(0.25, 0.55)))
        if random.random() < 0.6:
            centre = random.choice(np.argwhere(piece))[:, None, None]
            piece |= np.hypot(*(places - centre)) < random.uniform(25, 60)
        yield Object(item.category, Mask.from_array(piece))


def write_em_demo(folder: Path) -> SourceChoice:
    """Write the picture, its scored masks and their noise model. The choice reads them."""
    (pixels, truth), random = drawn_scene(), np.random.default_rng(_SEED)
    proposals = list(_proposals(truth, random))
    is_own = np.equal.outer(*([item.category for item in own] for own in (proposals, truth)))
    true = (overlaps([p.mask for p in proposals], [o.mask for o in truth]) * is_own).max(axis=1)
    scores = np.clip(true + _NOISE * random.standard_normal(len(true)), 0.01, 1)
    scores = np.where(
        random.random(len(true)) < _WRONG, random.uniform(0.1, 0.5, len(true)), scores
    )
    scored = (
        Object(p.category, p.mask, s) for p, s in zip(proposals, scores.tolist(), strict=True)
    )
    masks, noise = folder / "proposals.json", folder / "noise.json"
    folder.mkdir(parents=True, exist_ok=True)
    with atomic_write(folder / PICTURE) as file:
        Image.fromarray(pixels).save(file, "PNG")
    classes = [Category("orange"), Category("banana")]
    write_results(masks, classes, [(PICTURE, Annotation(_SHAPE, tuple(scored)))])
    replace(NoiseModel.exact(), alpha=(1 - _WRONG,) * 2, sigma=_NOISE).save(noise)
    return SourceChoice(proposals=masks, scores="overlap", noise=noise)
