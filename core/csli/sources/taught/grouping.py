"""From each proposal's overlap with any object to its score for each class.

The scorer rates a whole and its parts one by one, so their scores are alternatives. Inference would
take them for joint evidence and make an object of each. Proposals are therefore grouped around the
best ones first, and those in no group are kept back for a raised count.
"""

import numpy as np
from scipy import sparse

LEAST_SCORE = 0.3
_MOST_COVERED, _AGREEMENT = 0.3, 0.5
_KEPT_BACK = 0.09
"""Multiplies a score, to bring it under the least that takes part in inference."""


def leaders(scores: np.ndarray, shared: sparse.csr_array) -> list[int]:
    """The best proposals first, skipping those that better ones cover."""
    rows, covered, areas = [], np.zeros(len(scores)), shared.diagonal()
    for row in np.argsort(-scores)[: np.count_nonzero(scores >= LEAST_SCORE)].tolist():
        if covered[row] <= _MOST_COVERED * areas[row]:
            rows.append(row)
            span = slice(*shared.indptr[row : row + 2])
            covered[shared.indices[span]] += shared.data[span]
    return rows


def class_scores(
    scores: np.ndarray, shared: sparse.csr_array, votes: np.ndarray, rows: list[int]
) -> np.ndarray:
    """(proposals, classes). Each leader in `rows` has a group, which votes on their class."""
    table = (
        _KEPT_BACK * scores[:, None] * (votes.argmax(axis=1)[:, None] == np.arange(votes.shape[1]))
    )
    if rows:
        areas, common = shared.diagonal(), shared[:, rows].toarray()
        overlaps = common / (np.add.outer(areas, areas[rows]) - common)
        members = np.flatnonzero((overlaps.max(axis=1) >= _AGREEMENT) & (scores >= LEAST_SCORE))
        groups, totals = overlaps[members].argmax(axis=1), np.zeros((len(rows), votes.shape[1]))
        np.add.at(totals, groups, scores[members, None] ** 2 * votes[members])
        table[members, totals.argmax(axis=1)[groups]] = np.minimum(
            scores[members], scores[rows][groups]
        )
    return table
