"""A picture as the networks see it. Each output is computed once, and cached on disk."""

import threading
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from csli.data.masks import Shape, Window, shifted
from csli.data.pictures import fingerprint, reduced
from csli.io.cache import DiskCache, cached
from csli.learning.tokens import CHANNELS, LAYERS
from csli.networks.dino import PATCH, TOKEN_BUDGET, Dino
from csli.networks.sam import Embedding, Sam
from csli.utils.progress import Progress, silent, track

T = TypeVar("T")

WORKING_SIDE = 640
"""Larger pictures are reduced to this, unless their objects are small."""
_CLOSE_STRIDE = 8
_MOST_CLOSE_TOKENS = 40_000
_TILE, _TILE_MARGIN = 32, 1
_loading = threading.Lock()


class Networks:
    """They are loaded when first needed."""

    def __init__(self, weights: Path | None = None) -> None:
        self.weights = weights
        self._loaded: tuple[Dino, Sam] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads them for itself. It may run another system, so a path travels as text."""
        return Networks, (self.weights and str(self.weights),)

    def load(self, progress: Progress = silent) -> tuple[Dino, Sam]:
        with _loading:
            if self._loaded is None:
                self._loaded = (
                    Dino(self.weights, progress),
                    Sam(weights=self.weights, progress=progress),
                )
            return self._loaded


class FeatureCache:
    """A picture as the sources see it. Each output of a network is computed once, on demand.

    `Pipeline.features` makes it. `small` is the picture at no more than 640 px across, and `shape`
    is that copy's.

    Parameters
    ----------
    picture : (height, width, 3) ndarray of uint8
    networks : Networks
    cache : DiskCache, optional
    progress : callable, optional
        Called with what is being done and the fraction finished.
    path : Path, optional
        The picture's file.

    Examples
    --------
    >>> csli.Pipeline().features(data.chelsea()).tokens().shape
    (26, 38, 384)
    """

    def __init__(
        self,
        picture: np.ndarray,
        networks: Networks,
        cache: DiskCache | None = None,
        progress: Progress = silent,
        path: Path | None = None,
    ) -> None:
        self.picture, self.path, self.progress = picture, path, progress
        self._networks, self.disk_cache = networks, cache
        self._known: dict[str, Any] = {}

    @cached_property
    def small(self) -> np.ndarray:
        return reduced(self.picture, WORKING_SIDE)

    @property
    def shape(self) -> Shape:
        return self.small.shape[0], self.small.shape[1]

    @property
    def dino(self) -> Dino:
        return self._networks.load(self.progress)[0]

    @property
    def sam(self) -> Sam:
        return self._networks.load(self.progress)[1]

    @cached_property
    def fingerprint(self) -> int:
        return fingerprint(self.picture)

    @cached_property
    def key(self) -> str:
        return f"{self.picture.shape} {fingerprint(self.small)}"

    def _once(self, name: str, compute: Callable[[], T]) -> T:
        if name not in self._known:
            self._known[name] = cached(self.disk_cache, f"{self.key} {name}", compute)
        return self._known[name]

    def tokens(self) -> np.ndarray:
        """(rows, columns, channels), of the last layer."""
        return self.layers()[..., :CHANNELS]

    def layers(self, budget: int = TOKEN_BUDGET, mirrored: bool = False) -> np.ndarray:
        """The tokens of `LAYERS`, side by side. A mirrored picture's are turned back."""

        def describe() -> np.ndarray:
            step = -1 if mirrored else 1
            picture = np.ascontiguousarray(self.small[:, ::step])
            return self.dino.describe(picture, budget, LAYERS)[:, ::step].astype(np.float16)

        return self._once(f"dino {LAYERS} {budget} {mirrored}", describe)

    def embedding(self) -> Embedding:
        if "sam" not in self._known:
            self._known["sam"] = embed(self.sam, self.small, self.disk_cache)
        return self._known["sam"]

    def close_tokens(self, picture: np.ndarray, progress: Progress = silent) -> np.ndarray:
        """A token for every few pixels of a copy of the picture, tile by tile."""

        def describe() -> np.ndarray:
            height, width = picture.shape[:2]
            stride = max(_CLOSE_STRIDE, (height * width / _MOST_CLOSE_TOKENS) ** 0.5)
            grid = (max(round(height / stride), 2), max(round(width / stride), 2))
            tokens = np.empty((*grid, CHANNELS), np.float16)
            for own, wider in track(tiles(grid, _TILE, _TILE_MARGIN), "Looking closely", progress):
                pixels = tuple(
                    slice(span.start * side // count, -(-span.stop * side // count))
                    for span, side, count in zip(wider, (height, width), grid, strict=True)
                )
                rows, columns = (span.stop - span.start for span in wider)
                tile = Image.fromarray(picture[pixels])
                tile = tile.resize((columns * PATCH, rows * PATCH), Image.Resampling.BICUBIC)
                tokens[own] = self.dino.describe(np.asarray(tile), rows * columns)[
                    inner(own, wider)
                ]
            return tokens

        return self._once(f"dino close {picture.shape} {fingerprint(picture)}", describe)


def embed(sam: Sam, picture: np.ndarray, store: DiskCache | None) -> Embedding:
    key = f"{picture.shape} {fingerprint(picture)} sam {sam.size}"
    return cached(store, key, lambda: sam.embed(picture))


def tiles(shape: Shape, side: int, margin: int) -> list[tuple[Window, Window]]:
    """Windows of at most `side` that fill a shape, each with the wider one around it."""

    def spans(length: int) -> list[tuple[slice, slice]]:
        cuts = np.linspace(0, length, -(-length // side) + 1).astype(int).tolist()
        return [
            (slice(start, stop), slice(max(start - margin, 0), min(stop + margin, length)))
            for start, stop in pairwise(cuts)
        ]

    return [
        ((rows, columns), (more_rows, more_columns))
        for rows, more_rows in spans(shape[0])
        for columns, more_columns in spans(shape[1])
    ]


def inner(own: Window, wider: Window) -> Window:
    """Where a tile lies within its wider window."""
    return shifted(own, wider[0].start, wider[1].start)
