"""From a picture to evidence, and on to named objects."""

import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from csli.analysis import Analysis
from csli.cache import DiskCache, cached
from csli.dataset import Object
from csli.evidence import Evidence
from csli.inference.constraints import Constraints
from csli.inference.settings import Settings
from csli.learning.class_head import predict_class_map
from csli.learning.model import Model
from csli.learning.overlap import predict_overlaps
from csli.networks.dino import Dino
from csli.networks.sam import Embedding, Sam
from csli.pictures import as_rgb, fingerprint, read_picture, reduced
from csli.progress import Progress, silent
from csli.survey import WORKING_SIDE, survey

Picture = np.ndarray | Path | str

_SURE_ODDS = 12.0
_LEAST_BOOST = 4.0
_loading = threading.Lock()


class Pipeline:
    """A model and the two networks, loaded once for any number of pictures."""

    def __init__(
        self,
        model: Model | Path | str | None = None,
        weights: Path | None = None,
        progress: Progress = silent,
        disk_cache: DiskCache | None = None,
        lazily: bool = False,
    ) -> None:
        self._cache = disk_cache
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.categories, self.digest = self.model.categories, self.model.digest
        self._weights = weights
        self._networks: tuple[Dino, Sam] | None = None
        if not lazily:
            self._load(progress)

    def _load(self, progress: Progress = silent) -> tuple[Dino, Sam]:
        with _loading:
            if self._networks is None:
                # Our matrices are small, and BLAS's idle threads spin while the networks need the
                # cores. With one thread, results also cannot depend on the number of cores.
                threadpool_limits(1, "blas")
                self._networks = (
                    Dino(self._weights, progress),
                    Sam(weights=self._weights, progress=progress),
                )
            return self._networks

    @property
    def sam(self) -> Sam:
        return self._load()[1]

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the model travels to a worker, which loads the networks for itself."""
        return Pipeline, (self.model, self._weights, silent, None, True)

    def analyse(
        self, picture: Picture, progress: Progress = silent, pixels: np.ndarray | None = None
    ) -> Analysis:
        """Do the slow part: describe the picture, propose segments and score them."""
        if pixels is None:
            pixels = as_rgb(picture) if isinstance(picture, np.ndarray) else read_picture(picture)
        small = reduced(pixels, WORKING_SIDE)
        dino, sam = self._load(progress)
        key = f"{small.shape} {fingerprint(small)}"

        @cache
        def tokens() -> np.ndarray:
            return cached(self._cache, f"{key} dino", lambda: dino.describe(small))

        @cache
        def embedding() -> Embedding:
            return embed(sam, small, self._cache)

        def gather(class_map: np.ndarray, effort: int = 1) -> Evidence:
            shape = (small.shape[0], small.shape[1])
            found = survey(sam, embedding(), tokens(), class_map, shape, effort)
            scores = predict_overlaps(self.model.regressor, found.features)
            return found.evidence(scores, self.model.categories, self.model.noise)

        def first_look() -> Evidence:
            progress("Recognising classes", 0.0)
            class_map = predict_class_map(self.model.class_head, tokens())
            progress("Finding outlines", 0.35)
            embedding()
            progress("Scoring proposals", 0.65)
            return gather(class_map)

        def seek(category: int) -> Evidence:
            class_map = predict_class_map(self.model.class_head, tokens())
            return gather(_given_present(class_map, category), effort=2)

        return Analysis(pixels, cached(self._cache, f"{key} {self.model.digest}", first_look), seek)

    def segment(
        self,
        picture: Picture,
        counts: Mapping[str, int] | None = None,
        settings: Settings | None = None,
    ) -> list[Object]:
        """The picture's objects, which never overlap, the surest first."""
        return self.analyse(picture).segment(Constraints(counts or {}), settings)


def embed(sam: Sam, picture: np.ndarray, store: DiskCache | None) -> Embedding:
    key = f"{picture.shape} {fingerprint(picture)} sam {sam.size}"
    return cached(store, key, lambda: sam.embed(picture))


def _given_present(class_map: np.ndarray, category: int) -> np.ndarray:
    """A map of one class against all else, its odds raised until it is sure somewhere."""
    chance = np.clip(class_map[1 + category], 1e-12, 1 - 1e-6)
    odds = chance / (1 - chance)
    odds *= max(_SURE_ODDS / odds.max(), _LEAST_BOOST)
    focused = np.zeros_like(class_map)
    focused[0], focused[1 + category] = 1 / (1 + odds), odds / (1 + odds)
    return focused
