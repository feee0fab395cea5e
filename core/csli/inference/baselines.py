"""Greedy selection on the same scores, to compare inference with."""

import numpy as np

from csli.data.dataset import Object
from csli.inference.scene import Scene, pair_overlaps, shared_areas
from csli.inference.steps import ObjectState, Step

_MOST_COVERED = 0.3
_CLOSE_OVERLAP = 0.5
_NESTING = np.log(2)
"""Masks whose areas differ by less are taken for the same object."""


def greedy_step(scene: Scene) -> Step:
    """Best proposal first, skipping those that are more than 30% covered.

    The method "nms" keeps each proposal as it is. "sequential" merges it with its close
    overlappers of the same class, by a vote weighted by score. "nested" lets a proposal lie on a
    larger one of another class.
    """
    seen, sizes, settings = scene.observations, scene.partition.sizes, scene.settings
    areas, is_sequential = seen.members @ sizes, settings.method == "sequential"
    overlaps = pair_overlaps(shared_areas(seen.members, sizes)) if is_sequential else np.zeros(0)
    owners, found = np.full(len(sizes), -1), np.zeros(len(scene.evidence.categories), int)
    for row in np.argsort(-seen.score, kind="stable").tolist():
        category, cells = seen.category[row], np.flatnonzero(seen.members[row])
        fixed = scene.fixed_count(category)
        if seen.score[row] < settings.seed_score if fixed is None else found[category] >= fixed:
            continue
        is_open = owners < 0
        rivals = owners[cells]
        is_rival = rivals >= 0
        if settings.method == "nested":
            ratios = areas[rivals] / areas[row]
            is_rival &= (seen.category[rivals] == category) | (np.abs(np.log(ratios)) < _NESTING)
            is_open[cells[~is_rival & (ratios > 1)]] = True
        stuff = scene.evidence.categories[category].stuff
        if sizes[cells] @ is_rival > _MOST_COVERED * areas[row] or (stuff and found[category]):
            continue
        if is_sequential:
            votes = seen.score * (seen.category == category) * (overlaps[row] >= _CLOSE_OVERLAP)
            cells = np.flatnonzero(votes @ seen.members >= votes.sum() / 2)
        owners[cells[is_open[cells]]] = row
        found[category] += is_open[cells].any()
    rows = sorted(set(owners.tolist()) - {-1}, key=lambda row: -seen.score[row])
    states, scores = list[ObjectState](), seen.score[rows].tolist()
    for number, row in enumerate(rows, 1):
        name, own = (
            scene.evidence.categories[seen.category[row]].name,
            np.flatnonzero(owners == row),
        )
        states.append(ObjectState(number, name, int(seen.proposal[row]), own, np.ones(len(own))))
    masks = scene.partition.masks([state.superpixels for state in states])
    labelled = {
        state.id: Object(state.category, mask, score)
        for state, mask, score in zip(states, masks, scores, strict=True)
    }
    ending = "Greedy selection has no iterations."
    return Step("label", scene, tuple(states), labelled=labelled, ending=ending, is_result=True)
