"""Model files of versions 1 and 2, which name each array by its path in the model."""

from dataclasses import fields
from typing import Any

from csli.data.dataset import Category
from csli.data.evidence import NoiseModel
from csli.learning.class_head import Head
from csli.learning.lessons import Patches
from csli.learning.linear import Linear
from csli.learning.mlp import Perceptron
from csli.learning.small_objects import CrowdModel
from csli.utils.serialization import Arrays


def flat_model(header: dict[str, Any], arrays: Arrays) -> tuple[Any, ...]:
    """The fields of a `Model`. Version 1 has a perceptron for a head, no prior and no crowd."""

    def part(kind: Any, name: str) -> Any:
        return kind(*(arrays[f"{name}.{entry.name}"] for entry in fields(kind)))

    def head(name: str) -> Head:
        layer = part(Linear if f"{name}.weights" in arrays else Perceptron, name)
        has_prior = f"{name}.inherit" in arrays
        return (
            Head(layer, head(f"{name}.prior"), arrays[f"{name}.inherit"])
            if has_prior
            else Head(layer)
        )

    crowd = header.get("crowd") and CrowdModel(
        arrays["crowd.classes"],
        float(header["crowd"]["size"]),
        head("crowd.class_head"),
        arrays["crowd.basis"],
        part(Perceptron, "crowd.pixel_head"),
        part(Patches, "crowd.memory"),
        NoiseModel.from_json(header["crowd"]["noise"]),
        part(Perceptron, "crowd.regressor") if "crowd.regressor.output_bias" in arrays else None,
    )
    return (
        tuple(Category(**entry) for entry in header["categories"]),
        head("class_head"),
        part(Perceptron, "regressor"),
        NoiseModel.from_json(header["noise"]),
        frozenset(arrays["trained_on"].tolist()),
        crowd,
    )
