"""The work on one picture, which is the same wherever it runs."""

import hashlib
import io
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from csli.data.dataset import Object
from csli.data.masks import Shape
from csli.data.pictures import read_picture
from csli.data.rle import decode_mask, encode_mask
from csli.engine.pipeline import Pipeline
from csli.inference.constraints import Constraints
from csli.inference.run import last_step
from csli.inference.settings import Settings
from csli.io.overlays import overlay
from csli.project.identity import Content
from csli.utils.errors import CsliError, WeightsError


@dataclass(frozen=True, eq=False)
class Recipe:
    source: Pipeline
    constraints: Constraints
    settings: Settings
    wants_overlay: bool = False

    @cached_property
    def digest(self) -> str:
        parts = (
            self.source.digest,
            sorted(self.constraints.counts.items()),
            self.settings,
            self.wants_overlay,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Outcome:
    """Plain data, small enough to send back and to keep in a journal."""

    failure: str = ""
    shape: Shape = (0, 0)
    encoded: list[tuple[str, float, str]] = field(default_factory=list)
    """Each object's class, score and run lengths."""
    shortfalls: list[str] = field(default_factory=list)
    content: Content | None = None
    overlay: bytes = b""

    def objects(self) -> list[Object]:
        masks = (
            decode_mask({"size": self.shape, "counts": runs}, self.shape)
            for _, _, runs in self.encoded
        )
        return [
            Object(name, mask, score)
            for (name, score, _), mask in zip(self.encoded, masks, strict=True)
        ]


def segment_picture(recipe: Recipe, path: Path, content: bytes) -> Outcome:
    """`path` only names the picture; a worker need not be able to reach it."""
    try:
        pixels = read_picture(path, content)
        analysis = recipe.source.analyse(path, pixels=pixels)
    except WeightsError:
        raise
    except CsliError as error:
        return Outcome(str(error))
    step = last_step(analysis.steps(recipe.constraints, recipe.settings))
    objects, picture = list(analysis.objects(step).values()), io.BytesIO()
    if recipe.wants_overlay:
        overlay(pixels, objects).save(picture, "JPEG", quality=90)
    encoded = [(item.category, item.score, encode_mask(item.mask)["counts"]) for item in objects]
    identity = Content.of_bytes(content, pixels)
    return Outcome("", identity.shape, encoded, step.shortfalls(), identity, picture.getvalue())
