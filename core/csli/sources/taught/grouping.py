"""From each proposal's overlap with any object to its score for each class."""

import numpy as np
from scipy import sparse

LEAST_SCORE = 0.3
_MOST_COVERED, _AGREEMENT = 0.3, 0.5
_KEPT_BACK = 0.099
"""Just under the least score that takes part in inference. A fixed count reaches lower."""
_LEAST_LIKENESS = 0.3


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
    """(proposals, classes). A proposal on a leader in `rows` takes its class.

    The part of an object often looks like another class, and would become an object of its own.
    """
    areas, pairs, everyone = shared.diagonal(), shared.tocoo(), np.arange(len(scores))
    overlaps = pairs.data / (areas[pairs.row] + areas[pairs.col] - pairs.data)
    alike = sparse.csr_array((1.0 * (overlaps > _AGREEMENT), (pairs.row, pairs.col)), shared.shape)
    votes = alike @ (scores[:, None] ** 2 * votes)
    classes = votes.argmax(axis=1)
    if rows:
        common = shared[:, rows].toarray()
        nearest = (common / (np.add.outer(areas, areas[rows]) - common)).argmax(axis=1)
        is_on = common[everyone, nearest] > _MOST_COVERED * areas
        classes = np.where(is_on, classes[rows][nearest], classes)
    likeness = np.clip(votes / (votes.max(axis=1, keepdims=True) + 1e-6), _LEAST_LIKENESS, 1)
    is_likely = scores >= LEAST_SCORE
    table = _KEPT_BACK * likeness * is_likely[:, None]
    table[everyone, classes] = scores * np.where(is_likely, 1, _KEPT_BACK / LEAST_SCORE)
    return table
