"""The source for a detector's classes, such as the starter's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csli.data.class_names import EVERYDAY, counterparts
from csli.data.dataset import Category
from csli.data.evidence import Evidence, Proposal
from csli.data.masks import Mask
from csli.learning.class_head import mean_class_map
from csli.learning.components import Detected
from csli.learning.lessons import destinations, merged_columns
from csli.learning.tokens import CHANNELS
from csli.networks.detr import Detections
from csli.sources.base import EvidenceSource
from csli.sources.detector import prompts
from csli.sources.detector.prompts import Outputs, Prompts
from csli.sources.detector.proposals import Outlined
from csli.sources.detector.views import VIEWS, averaged
from csli.sources.feature_cache import FeatureCache
from csli.sources.plugins import PlugIn
from csli.utils.serialization import digest_of

_MISNAMED = 0.05
"""The share of its score that any object keeps for a class that the user says is there."""


class DetectorSource(EvidenceSource):
    """`proposers` add their masks to SAM's."""

    needs_networks = True
    known: Sequence[str] = EVERYDAY
    """The detector's own names for its classes."""

    def __init__(
        self,
        model: Detected,
        categories: Sequence[Category],
        quality: str = "fast",
        proposers: Sequence[PlugIn] = (),
    ) -> None:
        self.model, self._views, self._proposers = model, VIEWS[quality], proposers
        self.categories = tuple(categories)
        self._to_classes = destinations(model.names, [c.name for c in categories])[1:, 1:]
        self._wanted = self._to_classes.sum(axis=1) > 0
        own = digest_of((model, [(c.name, c.stuff) for c in categories]))
        self.digest = " ".join([own, quality, *(proposer.digest for proposer in proposers)])

    def detect(self, features: FeatureCache) -> Detections:
        return averaged([features.detections(*view) for view in self._views.detector])

    def outputs(self, features: FeatureCache) -> Outputs:
        heads = self.model.heads

        features.progress("Recognising classes", 0.0)
        detections = self.detect(features)
        layers = [features.layers(*view) for view in self._views.class_map]
        mapped = counterparts(self.known, heads.mapped)
        planes = [1 + heads.mapped.index(mapped[n]) if n in mapped else 0 for n in self.known]
        class_map = mean_class_map(heads.class_head, layers)
        tokens = layers[0][..., :CHANNELS]
        return Outputs(self.known, detections, class_map, np.array(planes), tokens)

    def prompts(self, features: FeatureCache, outputs: Outputs) -> Prompts:
        features.progress("Finding outlines", 0.5)
        rows = prompts.likely_detections(outputs, self._wanted)
        detected = prompts.from_detections(outputs, rows, features)
        return detected + prompts.from_regions(outputs, self._wanted, detected, features)

    def collect(self, features: FeatureCache) -> Evidence:
        outputs = self.outputs(features)
        foreign = [Proposal(m, p.name) for p in self._proposers for m in p.propose(features.small)]
        return self.evidence(features, outputs, self.prompts(features, outputs), foreign)

    def seek(self, features: FeatureCache, name: str) -> Evidence | None:
        """The detector's less sure boxes too."""
        outputs, sought = self.outputs(features), np.array([n == name for n in self.model.names])
        rows = prompts.unsure_detections(outputs, sought)
        detected = prompts.from_detections(outputs, rows, features)
        likeliest = np.flatnonzero(sought)[detected.chances[:, sought].argmax(axis=1)]
        detected = replace(detected, classes=likeliest)
        regions = prompts.from_regions(outputs, sought, detected, features)
        return self.evidence(features, outputs, detected + regions, also=sought)

    def evidence(
        self,
        features: FeatureCache,
        outputs: Outputs,
        boxes: Prompts,
        foreign: Sequence[Proposal] = (),
        also: np.ndarray | None = None,
    ) -> Evidence:
        heads, proposals, scores = self.model.heads, [], np.zeros((0, len(self.known)))
        if boxes or foreign:
            others = prompts.from_masks(outputs, [proposal.mask for proposal in foreign])
            found = Outlined.of(outputs, boxes, heads.outliner, others)
            masks, scores = self._adjusted(found, features, found.scores(heads.regressor, also))
            if also is not None:
                scores = np.maximum(scores, _MISNAMED * scores.max(axis=1, keepdims=True) * also)
            proposals = [self._proposal(found, row, mask) for row, mask in enumerate(masks)]
            for row, given in enumerate(foreign, len(boxes)):
                proposals[row] = replace(given, noise=heads.map_noise)
        table = merged_columns(scores, self._to_classes)
        kept = np.flatnonzero(table.any(axis=1))
        return Evidence(
            features.shape,
            tuple(self.categories),
            tuple(proposals[row] for row in kept),
            table[kept],
            replace(heads.noise, least_confidence=heads.map_noise.least_confidence),
            self._class_map(outputs),
            title="Everyday classes",
        )

    def _adjusted(
        self, found: Outlined, features: FeatureCache, scores: np.ndarray
    ) -> tuple[list[Mask], np.ndarray]:
        """The offers' masks and scores, as the user's pictures have changed them."""
        masks, offers = found.masks(features.shape), found.offers
        for kind, adjustment in self.model.adjustments.items():
            own = scores[:, kind] > 0
            scores[own, kind] = adjustment.rescored(scores[own, kind], found.tokens[own])
            if len(adjustment.outline):
                is_kind = found.prompts.classes == kind
                for row in np.flatnonzero(is_kind[: len(found.inputs)]).tolist():
                    masks[row] = found.adjusted(row, adjustment, features.shape)
                # They were scored as the detector's idea of the class.
                scores[is_kind[offers.prompts] & (offers.variants > 0), kind] = 0
        return masks, scores

    def _proposal(self, found: Outlined, row: int, mask: Mask) -> Proposal:
        box, variant = found.offers.prompts[row], found.offers.variants[row]
        is_detected = found.prompts.is_detected[box]
        source = ("detector" if is_detected else "class map") + (", SAM alone" if variant else "")
        heads, is_mapped = self.model.heads, found.outputs.planes[found.prompts.classes[box]] > 0
        noise = heads.map_noise if not is_detected else None if is_mapped else heads.noise
        return Proposal(mask, source, noise)

    def _class_map(self, outputs: Outputs) -> np.ndarray:
        """Of the classes that are wanted, and that the user draws as the class map does."""
        is_plain = np.ones(len(self.known), bool)
        is_plain[[kind for kind, own in self.model.adjustments.items() if len(own.outline)]] = False
        shares = self._to_classes * (is_plain & (outputs.planes > 0))[:, None]
        planes = np.tensordot(shares.T, outputs.class_map[outputs.planes], 1)
        return np.concatenate([1 - planes.sum(axis=0, keepdims=True), planes])
