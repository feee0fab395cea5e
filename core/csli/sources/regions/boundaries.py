"""How a boundary between two parts is described to the network that rates its strength."""

import numpy as np

from csli.sources.regions.cues import Cues

_VECTORS = ("dino", "likes", "sam coarse", "sam middle", "sam fine")
_SHARES = ("histogram", "classes", "labels")


def describe_boundaries(cues: Cues) -> np.ndarray:
    """(edges, features). Of the two sides, the smaller always comes first."""
    graph, inside = cues.graph, cues.inside
    order = graph.areas[graph.edges].argsort(axis=1, kind="stable")
    sides = np.take_along_axis(graph.edges, order, axis=1)
    small, large = sides.T
    areas = graph.areas / graph.areas.sum()
    columns = [
        np.log(areas[sides]),
        np.sqrt(areas[sides]),
        np.log(graph.lengths / np.sqrt(graph.areas.sum())),
        graph.lengths[:, None] / graph.perimeters[sides],
        np.log(graph.perimeters[sides] / np.sqrt(graph.areas[sides])),
        np.full(len(sides), np.log(len(graph))),
        cues.along,
        np.sqrt(np.abs(inside["colour"][small] - inside["colour"][large])),
        np.abs(inside["place"][small] - inside["place"][large]),
        np.abs(inside["place"][small] - 0.5),
        np.abs(inside["texture"][small] - inside["texture"][large]),
        (inside["texture"][small] + inside["texture"][large]),
        *_mask_columns(cues, areas, small, large),
    ]
    for name in _SHARES:
        roots = np.sqrt(inside[name])
        columns.append(np.linalg.norm(roots[small] - roots[large], axis=1))
    for name in _VECTORS:
        columns += _vector_columns(inside[name], sides)
    return np.column_stack(columns).astype(np.float32)


def first_guess(features: np.ndarray) -> np.ndarray:
    """Strengths before any learning, from the angles between the two sides' vectors."""
    return features[:, -4 * len(_VECTORS) :: 4].mean(axis=1) / 4


def _vector_columns(vectors: np.ndarray, sides: np.ndarray) -> list[np.ndarray]:
    """The angle and distance between two means, and their lengths: a mixed part's is short."""
    squares = np.einsum("ij,ij->i", vectors, vectors)[sides] + 1e-6
    products = np.einsum("ij,ij->i", vectors[sides[:, 0]], vectors[sides[:, 1]])
    cosines = products / np.sqrt(squares.prod(axis=1))
    return [
        np.sqrt((1 - cosines).clip(0)),
        np.sqrt((squares.sum(axis=1) - 2 * products).clip(0)),
        np.sqrt(squares),
    ]


def _mask_columns(
    cues: Cues, areas: np.ndarray, small: np.ndarray, large: np.ndarray
) -> list[np.ndarray]:
    """Whether SAM's masks part the two sides or hold both, and how well a mask fits each."""
    held, quality = cues.inside["masks"], cues.mask_quality
    areas = areas.astype(np.float32)
    shared = held * areas[:, None]
    sizes = shared.sum(axis=0) + 1e-6

    def best_fit(common: np.ndarray, area: np.ndarray) -> np.ndarray:
        return (quality * common / (area[:, None] + sizes - common)).max(axis=1)

    one, other, fits = held[small], held[large], best_fit(shared, areas)
    both, apart = np.minimum(one, other), np.abs(one - other)
    columns = [
        fits[small],
        fits[large],
        best_fit(shared[small] + shared[large], areas[small] + areas[large]),
        (quality * both).max(axis=1),
        (quality * (one - both)).max(axis=1),
        (quality * (other - both)).max(axis=1),
        (quality * apart * sizes**0.25).max(axis=1),
        (quality * both * (1 - np.sqrt(sizes.clip(max=1)))).max(axis=1),
    ]
    # SAM's three answers to a point run roughly from a part to the whole.
    answers = np.arange(len(quality)) % 3 == np.arange(3)[:, None]
    votes = np.vstack([quality**2 * answers, quality**8]).T
    against, together = apart @ votes, both @ votes
    return [*columns, np.sqrt(against), np.sqrt(together), against / (against + together + 0.05)]
