"""The sources that a learned model stands for."""

from collections.abc import Sequence

from csli.learning.model import Model
from csli.sources.base import EvidenceSource
from csli.sources.plugins import PlugIn
from csli.sources.semantic.source import QUALITIES, SemanticSource
from csli.sources.small_objects.source import SmallObjectSource
from csli.utils.errors import CsliError


def sources_of(
    model: Model, quality: str = "fast", proposers: Sequence[PlugIn] = ()
) -> list[EvidenceSource]:
    if quality not in QUALITIES:
        raise CsliError(f"quality must be {' or '.join(QUALITIES)}, not {quality!r}")
    sources: list[EvidenceSource] = [SmallObjectSource(model, model.crowd)] if model.crowd else []
    if not model.crowd or len(set(model.crowd.classes)) < len(model.categories):
        sources.append(SemanticSource(model, quality, proposers))
    return sources
