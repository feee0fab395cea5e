"""An object's outline from clicks or a box: from the proposals at once, and from SAM."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from csli.data.crop import Crop
from csli.data.evidence import Evidence
from csli.data.masks import Mask, Shape, overlaps
from csli.data.rasterize import Point
from csli.data.resample import positive_part

if TYPE_CHECKING:
    from csli.networks.sam import Embedding, Sam

SIDE = 1024
_MOST_CHOICES = 4
_ALIKE = 0.85


@dataclass(frozen=True)
class Prompt:
    clicks: tuple[tuple[Point, bool], ...] = ()
    """Each is a point in the picture's pixels, and whether it is in the object."""
    box: tuple[Point, Point] | None = None
    """The top left and bottom right corners."""
    first_cycle: int = 0
    """How far the user stepped from part to whole before the second click."""

    @property
    def points(self) -> np.ndarray:
        return np.reshape([*(self.box or ()), *(point for point, _ in self.clicks)], (-1, 2))


@dataclass(frozen=True, eq=False)
class Choices:
    masks: list[Mask]
    """From part to whole."""
    best: int

    def pick(self, cycle: int) -> Mask:
        return self.masks[(self.best + cycle) % len(self.masks)]


def from_proposals(evidence: Evidence, prompt: Prompt, shape: Shape) -> Choices | None:
    """The masks are at the evidence's size."""
    masks = [proposal.mask for proposal in evidence.proposals]
    errors = np.array([_mistakes(mask, prompt, shape) for mask in masks])
    merit = np.where(errors == 0, 0.05 + evidence.scores.max(axis=1, initial=0), 0)
    if prompt.box:
        boxes = np.reshape([(m.left, m.top, m.right, m.bottom) for m in masks], (-1, 4))
        fit = box_overlaps(boxes * shape[0] / evidence.shape[0], np.ravel(prompt.box))
        merit = (merit > 0) * (fit > 0.5) * (fit + 0.2 * merit)
    return choices_of(masks, merit)


@dataclass(frozen=True, eq=False)
class Outliner:
    """SAM, prepared for one part of a picture."""

    sam: Sam
    crop: Crop
    embedding: Embedding
    _answers: dict[Prompt, np.ndarray | None] = field(default_factory=dict)
    """The logits of the outline after each click of the latest prompt."""

    def outline(self, prompt: Prompt, evidence: Evidence | None = None) -> Choices | None:
        """The masks are at the close-up's size. Evidence helps to choose among them.

        Each click corrects the outline before it, which takes a fifth fewer than starting anew.
        """
        counts = range(0 if prompt.box else 1, len(prompt.clicks))
        earlier = [replace(prompt, clicks=prompt.clicks[:count]) for count in counts]
        known, logits = self._answers.copy(), None
        self._answers.clear()
        for step in earlier:
            if step not in known:
                known[step] = self._correct(step, logits, evidence)[1]
            logits = self._answers[step] = known[step]
        choices, self._answers[prompt] = self._correct(prompt, logits, evidence)
        return choices

    def _correct(
        self, prompt: Prompt, before: np.ndarray | None, evidence: Evidence | None
    ) -> tuple[Choices | None, np.ndarray | None]:
        from csli.sources.candidates import remove_specks

        crop, includes = self.crop, [include for _, include in prompt.clicks]
        fractions = crop.fractions(prompt.points)
        embedding = self.embedding if before is None else self.sam.reminded(self.embedding, before)
        logits, quality = self.sam.from_clicks(embedding, fractions, includes, bool(prompt.box))
        for plane in logits:
            remove_specks(plane, share=0.003)
        masks = [positive_part(plane, crop.shape) for plane in logits]
        moved = fractions[len(fractions) - len(includes) :] * crop.shape[::-1]
        local = Prompt(tuple(zip(map(tuple, moved), includes, strict=True)))
        merit = (
            1
            + quality
            + 2 * (len(includes) - np.array([_mistakes(m, local, crop.shape) for m in masks]))
        )
        # The first mask is trained for prompts that leave no doubt, and the others for one click.
        is_ambiguous = len(fractions) == 1
        merit[0] += -1 if is_ambiguous else 0.05
        if is_ambiguous and evidence and crop.holds(np.array([(0, 0), crop.picture_shape[::-1]])):
            merit += _support(masks, evidence)
        if before is not None and prompt.first_cycle:
            # SAM would drift back from the part or whole that the user chose to its own favourite.
            merit += overlaps(masks, [positive_part(before, crop.shape)])[:, 0]
        if not (choices := choices_of(masks, merit * [mask.area > 0 for mask in masks])):
            return None, None
        return choices, logits[masks.index(choices.pick(prompt.first_cycle * is_ambiguous))]


def _support(masks: list[Mask], evidence: Evidence) -> np.ndarray:
    """How well each mask agrees with a proposal that scores well as a whole object."""
    scores = evidence.scores.max(axis=1, initial=0)
    good = np.argsort(-scores)[:24]
    table = overlaps(
        [m.resized(evidence.shape) for m in masks], [evidence.proposals[n].mask for n in good]
    )
    return (table * scores[good]).max(axis=1, initial=0)


def _mistakes(mask: Mask, prompt: Prompt, shape: Shape) -> int:
    down, across = mask.shape[0] / shape[0], mask.shape[1] / shape[1]
    return sum(
        mask.covers(int(y * down), int(x * across)) != include for (x, y), include in prompt.clicks
    )


def box_overlaps(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Of each row of boxes with one box. A box is its two least and its two greatest values."""
    sides = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
    shared, areas = np.maximum(sides, 0).prod(axis=1), (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    return shared / np.maximum(areas + np.prod(box[2:] - box[:2]) - shared, 1e-12)


def choices_of(masks: list[Mask], merit: np.ndarray) -> Choices | None:
    kept: list[Mask] = []
    for index in np.argsort(-merit)[: np.count_nonzero(merit > 0)]:
        if len(kept) < _MOST_CHOICES and overlaps([masks[index]], kept).max(initial=0) < _ALIKE:
            kept.append(masks[index])
    ordered = sorted(kept, key=lambda mask: mask.area)
    return Choices(ordered, ordered.index(kept[0])) if kept else None
