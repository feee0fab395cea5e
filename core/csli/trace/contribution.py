"""What inference adds: where it differs from greedy selection, and what objects are made of."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from csli.data.dataset import category_index
from csli.inference.steps import ObjectState, Step

_LEAST_SHARE, _MOST_PIECES = 0.02, 6


class Difference(IntEnum):
    NONE = 0
    ADDED = 1
    REMOVED = 2
    MOVED = 3
    """To another object, or another class."""


class Piece(NamedTuple):
    proposal: int
    source: str
    share: float
    """Of the object: what this adds to the pieces before it."""
    trimmed: float
    """Of the proposal: what is left out of the object."""


def differences(step: Step, owners: np.ndarray, other: Step, theirs: np.ndarray) -> np.ndarray:
    """`owners` and `theirs` give each superpixel's place among each step's objects, or −1."""
    both = np.flatnonzero((owners >= 0) & (theirs >= 0))
    table = np.zeros((len(step.objects) + 1, len(other.objects) + 1))
    np.add.at(table, (owners[both], theirs[both]), step.scene.partition.sizes[both])
    mine, others = (np.array([*(o.category for o in s.objects), ""]) for s in (step, other))
    is_pair = (table.argmax(axis=1)[owners] == theirs) & (table.argmax(axis=0)[theirs] == owners)
    is_same = (is_pair & (mine[owners] == others[theirs])) | (np.maximum(owners, theirs) < 0)
    kinds = [Difference.NONE, Difference.ADDED, Difference.REMOVED]
    return np.select([is_same, theirs < 0, owners < 0], kinds, Difference.MOVED)


def pieces_of(step: Step, state: ObjectState) -> list[Piece]:
    """A few proposals that cover the object, each the one that fits best what is still left."""
    scene, seen = step.scene, step.scene.observations
    sizes, inside = scene.partition.sizes, step.theta(state) > state.theta.max(initial=0) / 2
    if state.id in step.labelled:
        inside = np.isin(
            range(len(sizes)), step.labelled[state.id].mask.select(scene.partition.labels)
        )
    place = category_index(scene.evidence.categories, state.category)
    rows = np.flatnonzero((seen.category == place) & seen.members[:, inside].any(axis=1))
    members, left, pieces = seen.members[rows], sizes * inside, list[Piece]()
    trimmed, area = members @ (sizes - left) / (members @ sizes), left.sum()
    while len(rows) and len(pieces) < _MOST_PIECES:
        shares = members @ left / area
        best = np.argmax(shares * (1 - trimmed) ** 2)
        if shares[best] < _LEAST_SHARE:
            break
        number = int(seen.proposal[rows[best]])
        source = scene.evidence.proposals[number].source
        pieces.append(Piece(number, source, float(shares[best]), float(trimmed[best])))
        left = left * ~members[best]
    return pieces
