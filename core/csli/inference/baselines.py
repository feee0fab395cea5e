"""Greedy selection on the same scores, to compare inference with."""

import numpy as np

from csli.data.dataset import Object
from csli.inference.scene import Scene, pair_overlaps, shared_areas
from csli.inference.steps import ObjectState, Step

_MOST_COVERED = 0.3
_CLOSE_OVERLAP = 0.5


def greedy_step(scene: Scene) -> Step:
    """Best proposal first, skipping those that are more than 30% covered.

    The method "nms" keeps each proposal as it is. "sequential" merges it with its close
    overlappers of the same class, by a vote weighted by score.
    """
    seen, sizes, settings = scene.observations, scene.partition.sizes, scene.settings
    overlaps = pair_overlaps(shared_areas(seen.members, sizes))
    free, found = np.ones(len(sizes), bool), np.zeros(len(scene.evidence.categories), int)
    states: list[ObjectState] = []
    scores = []
    for row in np.argsort(-seen.score, kind="stable"):
        category, cells = seen.category[row], seen.members[row]
        fixed = scene.fixed_count(category)
        if seen.score[row] < settings.seed_score if fixed is None else found[category] >= fixed:
            continue
        stuff = scene.evidence.categories[category].stuff
        if sizes @ (cells & ~free) > _MOST_COVERED * (sizes @ cells) or (stuff and found[category]):
            continue
        if settings.method == "sequential":
            votes = seen.score * (seen.category == category) * (overlaps[row] >= _CLOSE_OVERLAP)
            cells = votes @ seen.members >= votes.sum() / 2
        if (own := np.flatnonzero(cells & free)).size:
            free[own] = False
            found[category] += 1
            name = scene.evidence.categories[category].name
            seed = int(seen.proposal[row])
            states.append(ObjectState(len(states) + 1, name, seed, own, np.ones(len(own))))
            scores.append(float(seen.score[row]))
    masks = scene.partition.masks([state.superpixels for state in states])
    labelled = {
        state.id: Object(state.category, mask, score)
        for state, mask, score in zip(states, masks, scores, strict=True)
    }
    ending = "Greedy selection has no iterations."
    return Step("label", scene, tuple(states), labelled=labelled, ending=ending, is_result=True)
