"""Proposals from SAM, for boxes around the cuts and for points on the maps."""

from collections.abc import Sequence

import numpy as np

from csli.data.boxes import boxes_around
from csli.data.masks import Mask, Shape
from csli.data.resample import positive_part, resample
from csli.learning.pixel_head import Maps
from csli.learning.tile import Segment
from csli.networks.sam import Embedding, Sam
from csli.sources.candidates import GRID, SOURCES, Candidates, merge
from csli.sources.taught.cuts import SMALLEST

_POINTS, _BOXES = 24, 24
_LEAST_INTEREST = 0.1
_SAME_BOX = 0.15


def in_boxes(sam: Sam, embedding: Embedding, boxes: np.ndarray, effort: float = 1.0) -> Candidates:
    """Only the first boxes are tried."""
    boxes = np.round(boxes[: int(_BOXES * effort)] * GRID) / GRID
    return Candidates.of("box", *sam.from_boxes(embedding, boxes))


def at_points(
    sam: Sam, embedding: Embedding, interest: np.ndarray, effort: float = 1.0
) -> list[Candidates]:
    """Each point is where `interest` is highest, less what the earlier points' masks cover."""
    interest, groups = resample(interest, (GRID // 2, GRID // 2)), []
    for _ in range(int(_POINTS * effort)):
        row, column = divmod(int(interest.argmax()), len(interest))
        if interest[row, column] < _LEAST_INTEREST:
            break
        point = (np.array([[column, row]]) + 0.5) / len(interest)
        groups.append(own := Candidates.of("point", *sam.from_points(embedding, point)))
        interest[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] *= 0.2
        for field, area in zip(own.fields, own.areas, strict=True):
            interest[field[::2, ::2] > 0] *= 0.6 if area == own.areas.min() else 0.85
    return groups


def as_segments(groups: Sequence[Candidates], shape: Shape) -> list[Segment]:
    """Without duplicates and specks."""
    found = merge(groups)
    segments = [
        Segment(positive_part(field, shape), SOURCES[source], float(quality), float(stability))
        for field, source, quality, stability in zip(
            found.fields, found.sources, found.quality, found.stability, strict=True
        )
    ]
    return [segment for segment in segments if segment.mask.area >= SMALLEST]


def boxes_of_cuts(cuts: Sequence[Segment], maps: Maps, smallest: float) -> np.ndarray:
    """Those of the surest cuts, without near copies."""
    merits = [
        cut.mask.select(maps.inside).mean() ** 2
        * cut.stability**0.25
        * min(cut.mask.area / (8 * smallest), 1) ** 0.5
        for cut in cuts
    ]
    boxes = boxes_around([cuts[row].mask for row in np.argsort(merits)[::-1]])
    kept: list[np.ndarray] = []
    while len(boxes) and len(kept) < _BOXES:
        kept.append(box := boxes[0])
        boxes = boxes[(np.abs(boxes - box) > _SAME_BOX * np.tile(box[2:] - box[:2], 2)).any(axis=1)]
    return np.reshape(kept, (-1, 4))


def boxes_near(masks: Sequence[Mask], random: np.random.Generator) -> np.ndarray:
    """Boxes like those of cuts, from the truth: jittered, and one in four joined to a neighbour."""
    true = boxes_around(masks)
    boxes = true[np.resize(random.permutation(len(true)), min(_BOXES, 6 * len(true)))]
    for box in boxes[3::4]:
        other = true[np.argsort(np.abs(true - box).sum(axis=1))[:2][-1]]
        box[:] = *np.minimum(box, other)[:2], *np.maximum(box, other)[2:]
    sides = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    spreads = random.choice([0.04, 0.1, 0.25], (len(boxes), 1)) * sides
    return np.clip(boxes + spreads * random.standard_normal(boxes.shape), 0, 1)
