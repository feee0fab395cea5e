"""Giving an owner to the superpixels that labelling left out, where they cannot be background."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from csli.inference.scene import Scene

_NO_BACKGROUND = 1e-6


def fill_gaps(
    scene: Scene, segments: Mapping[int, np.ndarray], categories: Mapping[int, int]
) -> dict[int, np.ndarray]:
    """Objects' superpixels, by id, with the gaps between them shared out.

    Stuff takes a gap in which it is the likeliest label. Where the class map has no background,
    every gap goes to the likeliest class that has an object, and of those to the nearest. Without
    the setting `fill`, only that is done, and the scores stand in for the class map.
    """
    class_map, partition = scene.evidence.class_map, scene.partition
    if class_map is None:
        return dict(segments)
    is_full, classes = class_map[0].max() < _NO_BACKGROUND, scene.evidence.categories
    ids = [n for n in segments if is_full or (scene.settings.fill and classes[categories[n]].stuff)]
    if not ids:
        return dict(segments)
    gaps = partition.members.max(axis=0)
    gaps[np.concatenate(list(segments.values()))] = False
    for pin in scene.pins:
        gaps[pin.outside.select(partition.labels)] = False
    chances = scene.class_fractions if scene.settings.fill else partial(_votes, scene)
    fractions = np.stack([chances(categories[number]) for number in ids])
    if not is_full:
        gaps &= fractions.max(axis=0) > 0.5
    # Proposals that hold much of an object and a gap show that the two belong together.
    members = partition.members.astype(np.float32)
    held = np.stack([members[:, segments[n]] @ partition.sizes[segments[n]] for n in ids])
    nearness = held / (members @ partition.sizes) @ members
    owners = (fractions * (1 + 1e-3 * nearness / (nearness.max(axis=0) + 1e-9))).argmax(axis=0)
    filled = {
        number: np.union1d(segments[number], np.flatnonzero(gaps & (owners == place)))
        for place, number in enumerate(ids)
    }
    return {**segments, **filled}


def _votes(scene: Scene, category: int) -> np.ndarray:
    """Each superpixel's share in the class's scores. A small proposal says more about each."""
    seen = scene.observations
    rows = seen.category == category
    members = seen.members[rows]
    return (seen.score[rows] ** 2 / (members @ scene.partition.sizes)) @ members + 1e-12
