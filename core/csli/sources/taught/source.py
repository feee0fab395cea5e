"""The source for the classes that a user has taught."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csli.data.dataset import Category, category_index
from csli.data.evidence import Evidence, Proposal
from csli.data.masks import Mask, Window
from csli.learning.components import Taught
from csli.learning.lessons import destinations
from csli.learning.pixel_head import PixelInputs
from csli.learning.tile import Scale, Segment, Tile
from csli.learning.tokens import directions
from csli.networks.sam import Embedding
from csli.sources.base import EvidenceSource
from csli.sources.candidates import Candidates
from csli.sources.feature_cache import FeatureCache
from csli.sources.plugins import PlugIn
from csli.sources.stuff import stuff_regions
from csli.sources.taught.cuts import cuts
from csli.sources.taught.features import Described, describe
from csli.sources.taught.grouping import class_scores, leaders
from csli.sources.taught.sam_prompts import as_segments, at_points, boxes_of_cuts, in_boxes
from csli.sources.taught.tiles import FEWEST_PATCHES, Tiling, contrast_table, measure
from csli.utils.serialization import digest_of
from csli.utils.threads import in_parallel, together

_DENSE = 0.1
"""Objects under this share of their pictures' side may come in hundreds."""
_CROWDED = 60
"""Of a tile with more objects only the leaders are kept, or inference would take too long."""
_MUCH_LARGER = 1.5
_FOREIGN_STABILITY = 0.5
_UNRATED = 0.3
_MOST_RECOUNTED = 400


@dataclass(frozen=True, eq=False)
class Scored:
    """One tile's proposals."""

    segments: Sequence[Segment]
    described: Described
    overlaps: np.ndarray
    leaders: list[int]
    votes: np.ndarray
    """(proposals, the heads' classes of things)."""


class TaughtSource(EvidenceSource):
    """`proposers` add their masks to the cuts and SAM's."""

    needs_networks = True

    def __init__(
        self, taught: Taught, categories: Sequence[Category], proposers: Sequence[PlugIn] = ()
    ) -> None:
        self._taught, self._proposers, self.categories = taught, proposers, tuple(categories)
        self._to_classes = destinations(taught.names, [c.name for c in categories])
        self.is_dense = taught.scale.side < _DENSE * taught.scale.picture
        own = digest_of((taught, [(c.name, c.stuff) for c in categories]))
        self.digest = " ".join([own, *(proposer.digest for proposer in proposers)])

    def cache_key(self, features: FeatureCache) -> str:
        """Small objects can differ between pictures whose reduced copies do not."""
        return f"{features.fingerprint} {super().cache_key(features)}"

    def collect(self, features: FeatureCache) -> Evidence:
        table = contrast_table(features.picture)
        tiling = self._tiling(features, table)
        foreign = self._foreign(features, tiling)
        done: list[Window] = []

        def in_tile(
            windows: tuple[Window, Window],
        ) -> tuple[list[Proposal], np.ndarray, Tile | None]:
            features.progress("Finding your classes", len(done) / len(tiling.windows))
            own, wider = windows
            tile, embedding = measure(features, table, tiling, wider)
            near = [replace(s, mask=Mask.from_array(s.mask.within(wider))) for s in foreign]
            found = self._score(features, tile, embedding, 1 / len(tiling.windows), near)
            done.append(own)
            return *self._owned(found, tiling, own, wider), tile if own == wider else None

        parts = in_parallel(in_tile, tiling.windows)
        proposals = [proposal for part in parts for proposal in part[0]]
        scores, class_map = [part[1] for part in parts], None
        if not self._taught.is_thing.all() or not self._taught.has_background:
            tile = parts[0][2] or self._whole(features, table)[0]
            class_map = self._class_map(tile)
            is_stuff = np.array([False, *(category.stuff for category in self.categories)])
            for category, region, score in stuff_regions(tile.picture, class_map, is_stuff):
                proposals.append(replace(region, mask=region.mask.resized(tiling.shape)))
                scores.append(score * (np.arange(len(self.categories)) == category))
        parts_of = (tuple(proposals), np.vstack(scores), self._taught.noise, class_map)
        return Evidence(tiling.shape, tuple(self.categories), *parts_of, True, "Your classes")

    def seek(self, features: FeatureCache, name: str) -> Evidence | None:
        """Every proposal, with the score that it had before grouping."""
        table = contrast_table(features.picture)
        tiling, category = self._tiling(features, table), category_index(self.categories, name)
        if len(tiling.windows) > 1 or self.categories[category].stuff:
            return None
        tile, embedding = measure(features, table, tiling, tiling.windows[0][1])
        found = self._score(features, tile, embedding, 1.0)
        if not found or len(found.segments) > _MOST_RECOUNTED:
            return None
        proposals = tuple(
            Proposal(s.mask, s.source, mask_quality=s.quality * s.stability or _UNRATED)
            for s in found.segments
        )
        likeness = np.clip(found.votes / (found.votes.max(axis=1, keepdims=True) + 1e-6), 0.3, 1)
        scores = self._by_class(found.overlaps[:, None] * likeness)
        class_map = self._class_map(tile, with_things=True)
        return Evidence(
            tile.shape, tuple(self.categories), proposals, scores, self._taught.noise, class_map
        )

    def _foreign(self, features: FeatureCache, tiling: Tiling) -> list[Segment]:
        return [
            Segment(mask.resized(tiling.shape), proposer.name, 0, _FOREIGN_STABILITY)
            for proposer in self._proposers
            for mask in proposer.propose(features.small)
        ]

    def _tiling(self, features: FeatureCache, table: np.ndarray) -> Tiling:
        """A much larger picture than those taught may hold more objects, or only larger ones."""
        scale, (height, width, _) = self._taught.scale, features.picture.shape
        tiling, growth = Tiling.of((height, width), scale), max(height, width) / scale.picture
        if len(tiling.windows) == 1 or growth < _MUCH_LARGER:
            return tiling
        enlarged = Scale(growth * scale.side, growth * scale.extent)
        coarser = Tiling.of((height, width), enlarged)
        middle = coarser.windows[len(coarser.windows) // 2][1]
        glance = replace(coarser, patches=FEWEST_PATCHES)
        if found := self._score(features, *measure(features, table, glance, middle), 0):
            areas = [
                found.segments[row].mask.area for row in found.leaders if found.overlaps[row] > 0.5
            ]
            side = np.sqrt(np.median(areas or [0])) * height / coarser.shape[0]
            if side**2 > scale.side * enlarged.side:
                return coarser
        return tiling

    def _whole(self, features: FeatureCache, table: np.ndarray) -> tuple[Tile, Embedding]:
        tiling = Tiling.of((features.picture.shape[0], features.picture.shape[1]), Scale(np.inf))
        return measure(features, table, tiling, tiling.windows[0][1])

    def _score(
        self,
        features: FeatureCache,
        tile: Tile,
        embedding: Embedding,
        effort: float,
        foreign: Sequence[Segment] = (),
    ) -> Scored | None:
        if not (heads := self._taught.things):
            return None
        is_thing, sam = self._taught.is_thing, features.sam

        def pixel_inputs() -> PixelInputs:
            coarse = self._taught.patch_head.predict(tile.patches)
            return PixelInputs.of(tile, coarse, is_thing, directions(tile.patches) @ heads.basis)

        def cuts_and_boxes() -> tuple[list[Segment], Candidates]:
            own = cuts(maps, heads.smallest)
            return own, in_boxes(sam, embedding, boxes_of_cuts(own, maps, heads.smallest), effort)

        inputs, filters = together(pixel_inputs, tile.filters)
        maps = inputs.maps(heads.pixel_head, filters)
        first, pointed = together(
            cuts_and_boxes,
            lambda: at_points(sam, embedding, (maps.inside + maps.depth) / 2, effort),
        )
        segments = first[0] + as_segments([first[1], *pointed], tile.shape)
        segments += [segment for segment in foreign if segment.mask.area]
        if not segments:
            return None
        found = describe(segments, tile, maps)
        overlaps = heads.scorer.predict(found.features)
        votes = heads.classifier.predict(found.traits) if heads.classifier else found.classes
        return Scored(segments, found, overlaps, leaders(overlaps, found.shared), votes)

    def _owned(
        self, found: Scored | None, tiling: Tiling, own: Window, wider: Window
    ) -> tuple[list[Proposal], np.ndarray]:
        """The proposals whose middle is in the tile's own part, and their scores."""
        if not found:
            return [], np.zeros((0, len(self.categories)))
        scores = self._by_class(
            class_scores(found.overlaps, found.described.shared, found.votes, found.leaders)
        )
        proposals, rows = [], []
        is_crowded = len(found.leaders) > _CROWDED and own != wider
        for row in sorted(found.leaders) if is_crowded else range(len(found.segments)):
            segment = found.segments[row]
            top, left = segment.mask.top + wider[0].start, segment.mask.left + wider[1].start
            mask = Mask(segment.mask.crop, top, left, tiling.shape)
            y, x = (top + mask.bottom) // 2, (left + mask.right) // 2
            if own[0].start <= y < own[0].stop and own[1].start <= x < own[1].stop:
                proposals.append(Proposal(mask, segment.source))
                rows.append(row)
        return proposals, scores[rows]

    def _by_class(self, scores: np.ndarray) -> np.ndarray:
        """From the heads' classes of things to the model's."""
        return np.minimum(scores @ self._to_classes[1:, 1:][self._taught.is_thing], 1)

    def _class_map(self, tile: Tile, with_things: bool = False) -> np.ndarray:
        """Where there is a background, inference does better with things counted as part of it."""
        shares = np.maximum(self._taught.shares(tile.patches), 1e-4)
        shares[:, 0] *= self._taught.has_background
        to_classes = self._to_classes.copy()
        if self._taught.has_background and not with_things:
            to_classes[1:][self._taught.is_thing] = to_classes[0]
        shares = shares @ to_classes
        return (shares.T / shares.sum(axis=1)).reshape(-1, *tile.grid)
