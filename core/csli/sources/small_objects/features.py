"""How a cut of the watershed sits on the depth map, and which classes it may have."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from csli.data.masks import Mask
from csli.sources.small_objects.watershed import Cut

_LEAST_SHARE = 0.15
# A mask whose pixels are on average this sure to be inside is surely wrong, or surely right.
_FAINT, _SOLID = 0.62, 0.85
_OUTRANKED = 0.8
_CAUTION = 1.5
_RING = 2


def describe_cuts(
    cuts: Sequence[Cut],
    picture: np.ndarray,
    inside: np.ndarray,
    depth: np.ndarray,
    chances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cut, class and features of each likely pair. The first is its chance of being right.

    `chances` is (rows, columns, 1 + classes), stretched over the picture.
    """
    if not cuts:
        return np.zeros(0, int), np.zeros(0, int), np.zeros((0, 0), np.float32)
    measured = [_measure(cut, inside, depth, chances) for cut in cuts]
    columns = {name: np.array([own[name] for own, _ in measured]) for name in measured[0][0]}
    outside = np.array([_surroundings(cut.basin.mask, picture, inside) for cut in cuts])
    columns["shore"], columns["contrast"], columns["edge"] = outside.T
    classes = np.array([own for _, own in measured])
    sureness = _ramp(columns["inside"], _FAINT, _SOLID)
    # SAM's outline stands even where the pixel head has lost a part of the object.
    drawn = _ramp(columns["inside"], 0.1, 0.6) * columns["quality"]
    sureness = np.where(drawn > 0, drawn, sureness * (1 - _OUTRANKED * columns["rivalry"]))
    weights = sureness * columns["chance"] * np.exp(columns["size"] / 2) + 1e-6
    for name in ("size", "inside", "peak", "contrast"):
        usual = np.quantile(columns[name], 0.5, weights=weights, method="inverted_cdf")
        columns[f"relative {name}"] = columns[name] - usual
    columns["presence"] = classes.sum(axis=1)
    # What is far smaller, paler or less sure than the picture's usual object is debris or texture.
    typical = _ramp(columns["relative size"], -2.8, -1.2) ** _CAUTION
    typical *= _ramp(columns["relative contrast"], -1.6, -0.4)
    typical *= _ramp(columns["relative inside"], -0.15, -0.02) ** (columns["quality"] == 0)
    right = (columns["chance"] * sureness * _ramp(columns["presence"], 0, 0.5)) ** _CAUTION
    right *= typical * (0.3 + 0.7 * _ramp(columns["edge"], 0.3, 1))
    shares = classes / (classes.sum(axis=1, keepdims=True) + 1e-9)
    rows, kinds = np.nonzero(shares >= np.minimum(_LEAST_SHARE, shares.max(axis=1, keepdims=True)))
    share = shares[rows, kinds]
    features = np.column_stack([right[rows] * share, share, *(c[rows] for c in columns.values())])
    return rows, kinds, features.astype(np.float32)


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.interp(values, (low, high), (0, 1))


def _surroundings(
    mask: Mask, picture: np.ndarray, inside: np.ndarray
) -> tuple[float, float, float]:
    """How much of the ring around a mask is background, and how the colour changes across to it."""
    top, left = max(mask.top - _RING, 0), max(mask.left - _RING, 0)
    colours = picture[top : mask.bottom + _RING, left : mask.right + _RING].astype(np.float32)
    window = np.s_[top : top + colours.shape[0], left : left + colours.shape[1]]
    own = mask.within(window)
    ring = ndimage.binary_dilation(own, iterations=_RING) & ~own
    if not ring.any():
        return 0.0, 0.0, 0.0
    step = np.linalg.norm(colours[own].mean(axis=0) - colours[ring].mean(axis=0))
    spread = np.linalg.norm(colours[own].std(axis=0)) + np.linalg.norm(colours[ring].std(axis=0))
    return float((inside[window][ring] < 0.5).mean()), np.log1p(step), step / (spread + 2)


def _measure(
    cut: Cut, inside: np.ndarray, depth: np.ndarray, chances: np.ndarray
) -> tuple[dict[str, float], np.ndarray]:
    mask = cut.basin.mask
    padded = np.pad(mask.crop, 1)
    core = padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:]
    rim = mask.crop & ~core
    rows, columns = np.nonzero(mask.crop)
    y, x = rows - rows.mean(), columns - columns.mean()
    half_sum, skew = (y @ y + x @ x) / (2 * mask.area), (y @ y - x @ x) / (2 * mask.area)
    spread = np.hypot(skew, y @ x / mask.area)
    long, short = half_sum + spread + 0.1, half_sum - spread + 0.1
    sure, deep = mask.select(inside), mask.select(depth)
    height, width = mask.shape
    cells = chances[
        (rows + mask.top) * chances.shape[0] // height,
        (columns + mask.left) * chances.shape[1] // width,
    ]
    return {
        "chance": cut.chance,
        "cohesion": cut.basin.cohesion,
        "attachment": cut.attachment,
        "quality": cut.quality,
        "rivalry": cut.rivalry,
        "parts": np.log(cut.basin.parts),
        "size": np.log(mask.area),
        "inside": sure.mean(),
        "sure": (sure > 0.9).mean(),
        "depth": deep.mean(),
        "peak": deep.max(),
        "rim inside": inside[mask.window][rim].mean(),
        "rim depth": depth[mask.window][rim].mean(),
        "deepest rim": depth[mask.window][rim].max(),
        "raggedness": rim.sum() / np.sqrt(mask.area),
        "elongation": np.log(long / short),
        "ellipse fill": mask.area / (4 * np.pi * np.sqrt(long * short)),
        "at border": 0 in (mask.top, mask.left, height - mask.bottom, width - mask.right),
    }, deep @ cells[:, 1:] / (deep.sum() + 1e-9)
