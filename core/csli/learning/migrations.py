"""Model files of versions 1 to 3, as the fields of today's `Model`.

Their class head and regressor are of the starter's kind. The part that they called a crowd, which
found small objects, becomes a taught component with the same weights.
"""

from dataclasses import fields, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from csli.data.dataset import Category
from csli.data.evidence import NoiseModel
from csli.learning.class_head import Head
from csli.learning.components import Pretrained, Taught, ThingHeads, keeping
from csli.learning.linear import Linear
from csli.learning.mlp import Perceptron
from csli.learning.patch_head import PatchHead
from csli.learning.pixel_head import COMPONENTS, INPUTS
from csli.learning.pixels import FILTERS
from csli.learning.ridge import Ridge
from csli.learning.scorer import MEASURES, Scorer
from csli.learning.tile import Scale
from csli.learning.tokens import CHANNELS, CHROMA, WIDTH, directions
from csli.utils.serialization import Arrays, decoded

_CHROMA_WEIGHT = 0.4
_TOKEN_LENGTH = 47.0
"""DINOv2's last layer is normed, so all its tokens are about this long."""
_GOOD_PROPOSAL = {
    "consensus": (0.91, 1.51),
    "things": (0.96, 1.93),
    "relative ring": (0.03, 1.35),
    "inside": (1.03, 1.58),
    "like its ring": (0.75, 1.68),
    "dome": (1.58, 0.25),
    "in a mask": (-0.08, 0.34),
    "elongation": (-0.15, 0.14),
}
"""A crowd has no lessons to learn a scorer from, so a proposal scores by its nearness to this one.
Each measure's value and weight were fitted by least squares to the overlaps of converted models'
proposals, on training pictures of nuclei, facades, machine parts and drawn discs."""


def flat_model(header: dict[str, Any], arrays: Arrays) -> tuple[Any, ...]:
    """Versions 1 and 2 name each array by its path. Version 1 has no prior and no crowd."""

    def part(kind: Any, name: str) -> Any:
        return kind(*(arrays[f"{name}.{entry.name}"] for entry in fields(kind)))

    def head(name: str) -> Head:
        layer = part(Linear if f"{name}.weights" in arrays else Perceptron, name)
        if f"{name}.inherit" not in arrays:
            return Head(layer)
        return Head(layer, head(f"{name}.prior"), arrays[f"{name}.inherit"])

    crowd = header.get("crowd") and SimpleNamespace(
        classes=arrays["crowd.classes"],
        size=float(header["crowd"]["size"]),
        class_head=head("crowd.class_head"),
        basis=arrays["crowd.basis"],
        pixel_head=part(Perceptron, "crowd.pixel_head"),
    )
    return _converted(
        tuple(Category(**entry) for entry in header["categories"]),
        head("class_head"),
        part(Perceptron, "regressor"),
        NoiseModel.from_json(header["noise"]),
        frozenset(arrays["trained_on"].tolist()),
        crowd,
    )


def model_of_records(header: dict[str, Any], arrays: Arrays) -> tuple[Any, ...]:
    """Version 3."""
    makers: dict[str, Any] = {
        k.__name__: k for k in (Category, Head, Linear, Perceptron, NoiseModel)
    }
    makers |= {"Model": _converted, "CrowdModel": SimpleNamespace, "Patches": SimpleNamespace}
    return decoded(header, arrays, makers)


def _converted(
    categories: tuple[Category, ...],
    class_head: Head,
    regressor: Perceptron,
    noise: NoiseModel,
    trained_on: frozenset[int],
    crowd: SimpleNamespace | None,
) -> tuple[Any, ...]:
    names = tuple(category.name for category in categories)
    small = tuple(names[index] for index in crowd.classes) if crowd else ()
    large = Pretrained(names, class_head, regressor, noise)
    components = keeping((large,), {name: name for name in names if name not in small})
    return categories, (*components, _taught(crowd, small)) if crowd else components, trained_on


def _taught(crowd: SimpleNamespace, names: tuple[str, ...]) -> Taught:
    width = directions(np.ones((1, WIDTH))).shape[1]
    components = crowd.basis.shape[1]
    basis = np.zeros((width, COMPONENTS), np.float32)
    basis[:CHANNELS, :components] = crowd.basis[:CHANNELS] * _TOKEN_LENGTH * 2**0.5
    old = crowd.pixel_head.hidden_weights
    weights = np.zeros((sum(INPUTS.values()), old.shape[1]), np.float32)
    weights[-FILTERS:], weights[INPUTS["patch map"] :][:components] = old[:FILTERS], old[FILTERS:]
    pixel_head = replace(crowd.pixel_head, hidden_weights=weights)

    centre, scales = np.zeros((2, len(MEASURES) + width), np.float32)
    for name, (value, weight) in _GOOD_PROPOSAL.items():
        centre[MEASURES.index(name)], scales[MEASURES.index(name)] = value, weight
    # One steep bump. Its second output is far over 1, so that it divides by nothing.
    bump = Ridge(np.zeros((1, len(centre)), np.float32), np.array([[1, 1e3]], np.float32))
    scorer = Scorer(centre, scales, bump, np.zeros(0, np.float32), limit=np.inf)
    no_ridge = Ridge(np.zeros((0, width), np.float32), np.zeros((0, 2 + len(names)), np.float32))
    return Taught(
        names,
        np.ones(len(names), bool),
        Scale(crowd.size),
        PatchHead(no_ridge, _on_descriptors(crowd.class_head)),
        ThingHeads(10.0, basis, pixel_head, scorer, None),
        NoiseModel.of_confidences(),
    )


def _on_descriptors(head: Head) -> Head:
    """A crowd's class head saw each patch's token, and then its chroma."""
    old = head.layer.weights
    weights = np.zeros((WIDTH, old.shape[1]), np.float32)
    weights[:CHANNELS], weights[CHROMA] = old[:CHANNELS], _CHROMA_WEIGHT * old[CHANNELS:]
    prior = head.prior and _on_descriptors(head.prior)
    return Head(Linear(weights, head.layer.output_bias), prior, head.inherit)
