"""Small superpixels, and the colours, textures and gradients measured on and between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from skimage.color import rgb2lab
from skimage.segmentation import watershed

from csli.data.resample import resample
from csli.sources.regions.graph import Graph, averager
from csli.sources.regions.superpixels import Superpixels

_MOST = 3000
_LIGHTNESS_BINS, _HUE_BINS, _STRENGTH_BINS = (30, 65), (-14, -4, 4, 14), (0.5, 1.5, 4)
_COLOURS, _TEXTURES = 3 * 5 * 5, 4 * 6
_RADII = (3, 7, 16)


@dataclass(frozen=True, eq=False)
class Parts:
    """A cut of the picture. Every measure is a mean, so that it carries over to larger parts."""

    graph: Graph
    moments: np.ndarray
    """(parts, 10): L, a, b, y and x, and then their squares."""
    histograms: np.ndarray
    """(parts, bins) of colour, and then of texture."""
    frame: np.ndarray
    """(parts, 4): the share of the picture's top, bottom, left and right edge that each holds."""
    gradients: np.ndarray
    """(edges, kinds) along each boundary."""
    figure: np.ndarray
    """(parts, stages so far): the chance of being on an object."""
    contour: np.ndarray
    """(edges, stages so far): the chance of being on an object's outline."""

    @cached_property
    def shares(self) -> np.ndarray:
        return (self.graph.areas / self.graph.areas.sum()).astype(np.float32)

    @cached_property
    def roots(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the colour and texture histograms; their products measure likeness."""
        roots = np.sqrt(self.histograms)
        return roots[:, :_COLOURS], roots[:, _COLOURS:]

    def merged(self, owners: np.ndarray) -> "Parts":
        graph, places = self.graph.merged(owners)
        over, along = averager(owners, self.graph.areas), averager(places, self.graph.lengths)
        return Parts(
            graph,
            over @ self.moments,
            over @ self.histograms,
            (over > 0) @ self.frame,
            along @ self.gradients,
            over @ self.figure,
            along @ self.contour,
        )


def lab_colours(picture: np.ndarray) -> np.ndarray:
    return rgb2lab(picture.astype(np.float32) / 255)


def slopes(field: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The gradient down and across, after smoothing."""
    smooth = ndimage.gaussian_filter(field, scale, truncate=3, axes=(0, 1))
    down, across = (ndimage.correlate1d(smooth, [-0.5, 0, 0.5], axis) for axis in (0, 1))
    return down, across


def find_atoms(picture: np.ndarray) -> tuple[np.ndarray, Parts]:
    """Each pixel's superpixel, and what was measured."""
    lab = lab_colours(picture)
    (down, across), coarse = slopes(lab, 1.0), np.hypot(*slopes(lab, 2.5))
    fine = np.hypot(down, across)
    superpixels = _superpixels(lab, np.sqrt(np.square(fine) @ np.array([1, 3, 3], np.float32)))
    labels, graph = superpixels.labels, superpixels.graph

    places = np.moveaxis(np.indices(labels.shape, np.float32), 0, 2) / max(labels.shape)
    values = np.dstack([lab / 100, places])
    moments = superpixels.mean(np.dstack([values, values**2]))
    colour = np.digitize(lab[..., 0], _LIGHTNESS_BINS) * 25
    colour += np.digitize(lab[..., 1], _HUE_BINS) * 5 + np.digitize(lab[..., 2], _HUE_BINS)
    direction = np.rint(np.arctan2(down[..., 0], across[..., 0]) * (6 / np.pi)).astype(int) % 6
    texture = np.digitize(fine[..., 0], _STRENGTH_BINS) * 6 + direction
    histograms = np.hstack(
        [superpixels.histogram(colour, _COLOURS), superpixels.histogram(texture, _TEXTURES)]
    )
    sides = labels[0], labels[-1], labels[:, 0], labels[:, -1]
    frame = np.column_stack([np.bincount(s, minlength=len(graph)) / len(s) for s in sides])

    along = superpixels.along(np.dstack([fine, coarse, places]))
    centres = moments[graph.edges, 3:5]
    energy = fine[..., :1] * (direction[..., None] // 2 == np.arange(3))
    steps = _steps(np.dstack([lab, np.sqrt(energy)]), along[:, -2:], centres[:, 1] - centres[:, 0])
    gradients = np.log1p(np.hstack([along[:, :-2], steps]), dtype=np.float32)
    nothing = np.zeros((len(graph), 0), np.float32), np.zeros((len(gradients), 0), np.float32)
    return labels, Parts(graph, moments, histograms, frame.astype(np.float32), gradients, *nothing)


def _superpixels(lab: np.ndarray, gradient: np.ndarray) -> Superpixels:
    """Watershed basins, joined where that costs the least variance. Flat areas are cut too."""
    markers = gradient == ndimage.minimum_filter(gradient, 3)
    numbers = np.cumsum(markers, dtype=np.int32).reshape(markers.shape) * markers
    basins = Superpixels(watershed(gradient, numbers) - 1)
    graph, owners = basins.graph, np.arange(len(basins.graph))
    colours = basins.mean(lab) * np.array([1, 1.7, 1.7], np.float32)
    while len(graph) > _MOST:
        first, second = graph.edges.T
        gaps = np.square(colours[first] - colours[second]).sum(axis=1) + 30
        costs = gaps / (1 / graph.areas[first] + 1 / graph.areas[second]) / np.sqrt(graph.lengths)
        # Ranks break ties, and shuffled ones do so without chaining a flat area into one part.
        shuffle = np.random.default_rng(0).permutation(len(costs))
        ranks = np.argsort(np.lexsort((shuffle, costs)))
        least = np.full(len(graph), len(ranks))
        np.minimum.at(least, graph.edges, ranks[:, None])
        best = np.flatnonzero((least[first] == ranks) | (least[second] == ranks))
        most = min(len(graph) * 2 // 5, len(graph) - _MOST)
        joined = graph.parts(best[np.argsort(ranks[best])[:most]])
        colours, owners = averager(joined, graph.areas) @ colours, joined[owners]
        graph = graph.merged(joined)[0]
    return Superpixels(owners.astype(np.int32)[basins.labels])


def _steps(fields: np.ndarray, middles: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """How lightness, hue and texture differ between patches on the two sides of each boundary."""
    side, half = max(fields.shape[:2]), tuple(max(n // 2, 1) for n in fields.shape[:2])
    small = resample(np.moveaxis(fields, 2, 0), (half[0], half[1]))
    normals = normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)
    steps = []
    for radius in _RADII:
        smooth = ndimage.uniform_filter(small, radius, axes=(1, 2))
        ends = (middles * side + np.multiply.outer([-radius, radius], normals)) // 2
        rows, columns = np.moveaxis(np.clip(ends.astype(int), 0, np.subtract(half, 1)), 2, 0)
        step = np.abs(np.diff(smooth[:, rows, columns], axis=1)[:, 0])
        steps += [step[0], np.hypot(step[1], step[2]), step[3:].sum(axis=0)]
    return np.column_stack(steps)
