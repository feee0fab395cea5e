"""The source for objects that look like one or two others in the same picture."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from skimage.filters import threshold_otsu

from csli.data.dataset import Category
from csli.data.evidence import Evidence, NoiseModel, Proposal
from csli.data.masks import Mask, Shape, union
from csli.data.resample import positive_part, resample
from csli.inference.constraints import Constraints
from csli.learning.tokens import unit_tokens
from csli.sources.base import EvidenceSource
from csli.sources.candidates import GRID, Candidates, merge
from csli.sources.feature_cache import FeatureCache
from csli.sources.semantic.class_regions import boxes_around

_MOST_PROMPTS = 100
# The likeness of an object that is as likely right as wrong, and how soon that changes.
_EVEN_LIKENESS, _DOUBT = 0.5, 0.1


class ExemplarSource(EvidenceSource):
    """`said` has the examples as confirmed objects, and the counter-examples as deleted ones."""

    needs_networks = True

    def __init__(self, said: Constraints) -> None:
        self._said = said
        self.categories = tuple(map(Category, dict.fromkeys(o.category for o in said.confirmed)))

    def collect(self, features: FeatureCache) -> Evidence:
        features.progress("Outlining what looks alike", 0.3)
        return _by_prompts(features, tuple(self.categories), self._said)


def _by_prompts(
    features: FeatureCache, categories: tuple[Category, ...], said: Constraints
) -> Evidence:
    """SAM's masks all over what looks alike, scored by their looks and sizes."""
    tokens, known = features.tokens(), (*said.confirmed, *said.deleted)
    cells = np.array([item.mask.resized((GRID, GRID)).to_array() for item in known], np.float32)
    areas = np.maximum(cells.sum(axis=(1, 2)), 1)
    alike = alike_part(tokens, [item.mask for item in said.confirmed], (GRID, GRID)).to_array()
    found = _masks_over(features, alike, areas[: len(said.confirmed)].min())
    fit = _looks(tokens, found.fields > 0) @ _looks(tokens, cells).T
    growth = np.log(found.areas[:, None] / areas)
    # A smaller mask is often a part of an object, and a larger one seldom two.
    fit *= np.exp(-np.square(growth / np.where(growth < 0, 3.0, 5.0)))
    fit *= (2 * found.cells @ cells.max(axis=0).ravel() < found.areas)[:, None]
    fit *= np.sqrt(found.cells @ alike.ravel() / found.areas)[:, None]
    names = np.array([item.category for item in said.confirmed])
    best = np.stack([fit[:, np.flatnonzero(names == c.name)].max(axis=1) for c in categories], 1)
    # A mask goes to the class that it is most like, unless it is more like what was rejected.
    chances = (best == fit.max(axis=1, keepdims=True)) * expit((best - _EVEN_LIKENESS) / _DOUBT)
    chances *= np.clip(found.quality, 0, 1)[:, None] ** 2
    proposals = tuple(Proposal(positive_part(f, features.shape), "point") for f in found.fields)
    return Evidence(features.shape, categories, proposals, chances, NoiseModel.of_confidences())


def _masks_over(features: FeatureCache, alike: np.ndarray, area: float) -> Candidates:
    """From points a few to an object of this area, and then from boxes around the best masks."""
    spacing = max(np.sqrt(area) / 2, np.sqrt(alike.sum() / _MOST_PROMPTS))
    places = np.arange(spacing / 2, GRID, spacing).astype(int)
    points = (places[np.argwhere(alike[np.ix_(places, places)])] + 0.5)[:, ::-1] / GRID
    first = merge([Candidates.of("point", *features.sam.from_points(features.embedding(), points))])
    order = np.argsort(-first.quality)
    repeated = np.tril(first.overlaps[np.ix_(order, order)] > 0.6, -1).any(axis=1)
    best = [
        Mask.from_array(first.fields[row] > 0) for row in order[~repeated][: _MOST_PROMPTS // 2]
    ]
    boxed = Candidates.of("box", *features.sam.from_boxes(features.embedding(), boxes_around(best)))
    return merge([first, boxed])


def _looks(tokens: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The direction of the mean token under each mask."""
    shares = resample(cells, (tokens.shape[0], tokens.shape[1])).reshape(
        len(cells), tokens[..., 0].size
    )
    pooled = shares @ unit_tokens(tokens)
    return pooled / (np.linalg.norm(pooled, axis=1, keepdims=True) + 1e-9)


def alike_part(tokens: np.ndarray, masks: Sequence[Mask], shape: Shape) -> Mask:
    """The part of the picture that is more like the masks than the rest of it is."""
    grid, units = (tokens.shape[0], tokens.shape[1]), unit_tokens(tokens)
    shares = resample(union(masks, masks[0].shape).to_array(), grid).ravel()
    own = units[shares >= shares.max() / 2]
    likeness = (units @ own[:: len(own) // 500 + 1].T).max(axis=1)
    others = likeness[shares == 0] if (shares == 0).any() else likeness
    return positive_part(likeness.reshape(grid) - threshold_otsu(others), shape)
