"""How a proposal sits on a class's map. Nothing here depends on which class it is."""

import numpy as np
from scipy import ndimage

from csli.data.resample import resample
from csli.learning.tokens import unit_tokens
from csli.sources.candidates import GRID, SOURCES, Candidates
from csli.sources.semantic.class_regions import ClassRegions

Columns = dict[str, np.ndarray]

_LEAST_PRESENCE = 0.04
_RING = 4


def describe_pairs(
    candidates: Candidates, found: ClassRegions, tokens: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The proposal, class and features of each pair in which the class is at all present."""
    if not len(candidates) or not len(found.classes):
        return np.zeros(0, int), np.zeros(0, int), np.zeros((0, 0), np.float32)
    rings = _rings(candidates.fields > 0)
    common = _shape(candidates) | _appearance(candidates, rings, tokens)
    common["foreground"] = 1 - candidates.cells @ found.background.ravel() / candidates.areas
    proposals, classes, features = [], [], []
    for plane, category in enumerate(found.classes):
        columns = common | _placement(candidates, rings, found, plane)
        columns |= _relations(candidates, columns["inside"], columns["region overlap"])
        present = np.flatnonzero(columns["inside"] >= _LEAST_PRESENCE)
        proposals.append(present)
        classes.append(np.full(len(present), category))
        features.append(np.stack(list(columns.values()), axis=1, dtype=np.float32)[present])
    return np.concatenate(proposals), np.concatenate(classes), np.concatenate(features)


def _rings(inside: np.ndarray) -> np.ndarray:
    grown = inside.copy()
    for view in (grown, grown.transpose(0, 2, 1)):
        for _ in range(_RING):
            view[:, 1:] |= view[:, :-1].copy()
            view[:, :-1] |= view[:, 1:].copy()
    return (grown & ~inside).reshape(len(inside), -1).astype(np.float32)


def _shape(candidates: Candidates) -> Columns:
    inside, areas = candidates.fields > 0, candidates.areas
    height, width = inside.any(axis=2).sum(axis=1), inside.any(axis=1).sum(axis=1)
    edges = sum(np.diff(inside, axis=axis).sum(axis=(1, 2)) for axis in (1, 2))
    parts = [np.bincount(ndimage.label(mask)[0].ravel())[1:] for mask in inside]
    border = sum(inside.take([0, -1], axis).sum(axis=(1, 2)) for axis in (1, 2))
    return {
        "size": np.log(areas),
        "box fill": areas / (height * width),
        "elongation": np.log(height / width),
        "raggedness": np.log1p(edges / np.sqrt(areas)),
        "largest part": np.array([sizes.max() for sizes in parts]) / areas,
        "at border": np.sqrt(border / GRID),
        "quality": candidates.quality,
        "stability": candidates.stability,
        "copies": np.log(candidates.copies),
        "agreement": np.log((candidates.overlaps > 0.8) @ candidates.copies),
        **{source: candidates.sources == index for index, source in enumerate(SOURCES)},
    }


def _appearance(candidates: Candidates, rings: np.ndarray, tokens: np.ndarray) -> Columns:
    units = unit_tokens(tokens)

    def pooled(cells: np.ndarray) -> np.ndarray:
        shares = resample(cells.reshape(-1, GRID, GRID), (tokens.shape[0], tokens.shape[1]))
        shares = shares.reshape(len(cells), -1)
        return shares @ units / (shares.sum(axis=1, keepdims=True) + 1e-6)

    inside, around = pooled(candidates.cells), pooled(rings)
    coherence = np.linalg.norm(inside, axis=1)
    likeness = (inside * around).sum(axis=1) / (coherence * np.linalg.norm(around, axis=1) + 1e-6)
    return {"coherence": coherence, "like its ring": likeness}


def _placement(
    candidates: Candidates, rings: np.ndarray, found: ClassRegions, plane: int
) -> Columns:
    cells, areas = candidates.cells, candidates.areas
    probability = found.planes[plane].ravel()
    rivals = np.delete(found.planes, plane, axis=0).reshape(-1, GRID * GRID)
    mass, ring_areas = cells @ probability, rings.sum(axis=1) + 1
    parts = [region.mask.to_array().ravel() for region in found.regions if region.plane == plane]
    regions = np.array(parts, np.float32).reshape(-1, GRID * GRID)
    shared, region_areas = cells @ regions.T, regions.sum(axis=1)
    touched = (shared > 0.1 * np.minimum.outer(areas, region_areas)) @ region_areas
    won = shared.sum(axis=1)
    single = (shared / (np.add.outer(areas, region_areas) - shared)).max(axis=1, initial=0)
    return {
        "inside": mass / areas,
        "sure": cells @ (probability > 0.9).astype(np.float32) / areas,
        "absent": cells @ (probability < 0.1).astype(np.float32) / areas,
        "won": won / areas,
        "peak": (cells * probability).max(axis=1),
        "class peak": np.full(len(areas), probability.max()),
        "class size": np.full(len(areas), np.log1p(probability.sum())),
        "class regions": np.full(len(areas), np.log1p(len(regions))),
        "best rival": (cells @ rivals.T).max(axis=1, initial=0) / areas,
        "ring": rings @ probability / ring_areas,
        "sure ring": rings @ (probability > 0.8).astype(np.float32) / ring_areas,
        "ring background": rings @ found.background.ravel() / ring_areas,
        "share of class": mass / probability.sum(),
        "soft overlap": mass / (areas + probability.sum() - mass),
        "region overlap": single,
        "touched overlap": won / np.maximum(areas + touched - won, won),
        "share of touched": won / np.maximum(touched, won + 1),
    }


def _relations(candidates: Candidates, inside: np.ndarray, region_overlap: np.ndarray) -> Columns:
    """Whether good masks of the class contain this one, or split it."""
    areas, shared, overlaps = candidates.areas, candidates.shared, candidates.overlaps
    merit = candidates.quality * inside
    size_ratio = areas[None, :] / areas[:, None]
    containers = (shared > 0.85 * areas[:, None]) & (size_ratio > 1.3)
    pieces = (shared > 0.85 * areas[None, :]) & (size_ratio < 0.8) & (size_ratio > 0.15)
    apart = shared < 0.1 * np.minimum.outer(areas, areas)
    halves = [
        (np.minimum.outer(merit[row], merit[row]) * apart[np.ix_(row, row)]).max(initial=0)
        for row in pieces
    ]
    votes = merit * candidates.copies
    return {
        "best container": (containers * merit).max(axis=1),
        "container's overlap": (containers * merit * region_overlap).max(axis=1),
        "container's growth": (containers * merit**2 * (1 - 1 / size_ratio)).max(axis=1),
        "containers": np.log1p(containers @ votes),
        "best piece": (pieces * merit).max(axis=1),
        "largest piece": (pieces * merit**2 * size_ratio).max(axis=1),
        "pieces": np.log1p(pieces @ votes),
        "best halves": np.array(halves),
        "best twin": ((overlaps > 0.75) * merit).max(axis=1),
        "consensus": overlaps**2 @ votes / (overlaps @ votes + 1e-3),
        "lag": ((overlaps > 0.3) * region_overlap).max(axis=1) - region_overlap,
    }
