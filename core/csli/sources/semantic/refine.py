"""Mask refinement: SAM redraws each object that inference found, as one more proposal."""

from dataclasses import replace

import numpy as np

from csli.data.dataset import category_index
from csli.data.evidence import Evidence, Proposal
from csli.data.masks import Mask, overlaps
from csli.data.resample import positive_part
from csli.inference.steps import Step
from csli.sources.candidates import remove_specks
from csli.sources.feature_cache import FeatureCache

_MOST_OBJECTS = 20
_LEAST_AGREEMENT = 0.75
_LEAST_QUALITY = 0.7
_TWINS = 0.8
_LEAD = 0.03


def refine(features: FeatureCache, evidence: Evidence, result: Step) -> Evidence | None:
    """A new outline that agrees with its object leads the proposals like it, and so is its seed."""
    objects = sorted(result.labelled.values(), key=lambda item: -item.score)
    masks = [proposal.mask for proposal in evidence.proposals]
    proposals, rows = [], []
    for item in objects[:_MOST_OBJECTS]:
        category = category_index(evidence.categories, item.category)
        if not evidence.categories[category].stuff and (mask := _redrawn(item.mask, features)):
            likeness = overlaps([item.mask], masks)[0]
            twins = likeness >= min(_TWINS, likeness.max())
            row = evidence.scores[twins].max(axis=0)
            row[category] = min(row[category] + _LEAD, 1)
            proposals.append(Proposal(mask, "last pass"))
            rows.append(row)
    scores = np.vstack([evidence.scores, *rows])
    more = (*evidence.proposals, *proposals)
    return (
        replace(evidence, proposals=more, scores=scores, title="With SAM's redrawn outlines")
        if rows
        else None
    )


def _redrawn(mask: Mask, features: FeatureCache) -> Mask | None:
    points = np.array([(mask.top, mask.left), (mask.bottom, mask.right), np.add(mask.middle, 0.5)])
    fields, qualities = features.sam.from_clicks(
        features.embedding(), (points / mask.shape)[:, ::-1], [True], True
    )
    for field in fields:
        remove_specks(field)
    offers = [positive_part(field, mask.shape) for field in fields]
    agreement = overlaps(offers, [mask])[:, 0]
    best = int(np.argmax(agreement + 0.5 * qualities))
    is_good = agreement[best] >= _LEAST_AGREEMENT and qualities[best] >= _LEAST_QUALITY
    return offers[best] if is_good else None
