"""The sources that a learned model stands for."""

from collections.abc import Sequence

from csli.learning.components import Detected, Pretrained
from csli.learning.model import Model
from csli.sources.base import EvidenceSource
from csli.sources.detector.source import DetectorSource
from csli.sources.plugins import PlugIn
from csli.sources.semantic.source import QUALITIES, SemanticSource
from csli.sources.taught.source import TaughtSource
from csli.utils.errors import CsliError


def sources_of(
    model: Model, quality: str = "fast", proposers: Sequence[PlugIn] = ()
) -> list[EvidenceSource]:
    if quality not in QUALITIES:
        raise CsliError(f"quality must be {' or '.join(QUALITIES)}, not {quality!r}")
    sources: list[EvidenceSource] = []
    for own in model.components:
        categories = [category for category in model.categories if category.name in own.names]
        if isinstance(own, Detected):
            sources.append(DetectorSource(own, categories, quality, proposers))
        elif isinstance(own, Pretrained):
            sources.append(SemanticSource(own, categories, quality, proposers))
        else:
            sources.append(TaughtSource(own, categories, proposers))
        sources[-1].trained_on = model.trained_on
    return sources
