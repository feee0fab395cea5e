"""Find the rest: a picture's other objects, from one or two of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from csli.data.dataset import Annotation, Object
from csli.data.masks import Mask, paint
from csli.engine.analysis import Analysis
from csli.engine.model_sources import sources_of
from csli.engine.training.fit import learn
from csli.engine.training.lessons import TINY, study
from csli.inference.constraints import Constraints
from csli.inference.settings import Settings
from csli.sources.base import EvidenceSource
from csli.sources.exemplars import ExemplarSource, alike_part
from csli.sources.feature_cache import FeatureCache
from csli.sources.small_objects.source import ScaledFeatures
from csli.trace.run import Run
from csli.utils.errors import CsliError

_SURE = 0.5
_MARGIN = 0.25


def find_more(
    features: FeatureCache, examples: Sequence[Object], rejected: Sequence[Object], run: Run
) -> list[Object]:
    if not (examples := [item for item in examples if item.mask.area]):
        raise CsliError("outline an object first, to show what to look for")
    said = Constraints(confirmed=tuple(examples), deleted=tuple(rejected))
    source, shape = ExemplarSource(said), examples[0].mask.shape

    def found_by(
        sources: Sequence[EvidenceSource], title: str, method: str = "csi"
    ) -> list[Object]:
        analysis = Analysis.of(sources, features, title)
        for step in analysis.steps(said, Settings(method=method), replay=False):
            run.append(step)
        return list(analysis.objects(run.steps[-1]).values())

    side = float(np.median(np.sqrt([item.mask.area for item in examples])))
    if side >= TINY * np.sqrt(np.prod(shape, dtype=float)):
        # These masks are alternatives. Taken as joint evidence, a whole and its parts make two.
        found = found_by([source], "Find the rest", "nms")
    else:
        # Learn the examples against what is least like them, and then again with the surest finds.
        tokens, found = ScaledFeatures(features, side, features.progress).tokens, []
        doubtful = alike_part(tokens, [item.mask for item in examples], shape)
        doubtful = doubtful.less(item.mask for item in rejected)
        for title in ("Find the rest", "Find the rest, with the surest as examples"):
            known = (*examples, *(item for item in found if item.score >= _SURE))
            # Just outside an object there is seldom another.
            near = [_grown(item.mask, round(_MARGIN * side)) for item in known]
            annotation = Annotation(
                shape, known, doubtful.without(paint(near, [1] * len(near), shape) > 0)
            )
            lesson = study(features, annotation, small=[c.name for c in source.categories])
            found = found_by(sources_of(learn([lesson], source.categories)), title)
    settled = [item.mask for item in (*examples, *rejected)]
    clear = [replace(item, mask=item.mask.less(settled)) for item in found]
    return [new for new, old in zip(clear, found, strict=True) if 2 * new.mask.area > old.mask.area]


def _grown(mask: Mask, margin: int) -> Mask:
    top, left = max(mask.top - margin, 0), max(mask.left - margin, 0)
    bottom, right = (
        min(mask.bottom + margin, mask.shape[0]),
        min(mask.right + margin, mask.shape[1]),
    )
    pixels = mask.within((slice(top, bottom), slice(left, right)))
    return Mask.from_crop(ndimage.maximum_filter(pixels, 2 * margin + 1), top, left, mask.shape)
