"""What each stage draws of a step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from csli.data.masks import Mask
from csli.inference.steps import ObjectState
from csli.trace.errors import Verdict
from csli.utils.palette import numbered
from csli.utils.text import counted
from csli_gui import colours
from csli_gui.canvas.layers import LabelLayer, MaskLayer
from csli_gui.canvas.pane import Caption, Pane
from csli_gui.colours import WHITE, packed, rgb
from csli_gui.focus import Focus, Stage
from csli_gui.playback import Reel

if TYPE_CHECKING:
    from csli.trace.frames import Frame

_MOST_PANES = 20
_MOST_PROPOSALS = 12
_FILL = 0.4
_VERDICTS = {
    Verdict.RIGHT: ("right", "#009e73"),
    Verdict.MISSED: ("missed", "#56b4e9"),
    Verdict.EXTRA: ("extra", "#d55e00"),
    Verdict.WRONG_CLASS: ("wrong class", "#cc79a7"),
    Verdict.WRONG_OBJECT: ("wrong object", "#f0e442"),
}


@dataclass(frozen=True)
class Legend:
    text: str = ""
    ramp: tuple[str, ...] = ()
    ends: tuple[str, str] = ("", "")
    swatches: Sequence[tuple[str, str]] = ()


def object_colour(reel: Reel, state: ObjectState) -> str:
    """An object keeps its colour from its count hypothesis to the end of the run."""
    return numbered(reel.run.places.get(state.id, reel.run.ordinal(state) - 1))


def outlined(masks: Sequence[Mask], names: Sequence[str], fill: np.ndarray | float) -> MaskLayer:
    return MaskLayer(masks, packed(rgb(list(names)), fill), packed(rgb(list(names)), 1.0))


def lit(labels: np.ndarray, chosen: np.ndarray) -> LabelLayer:
    """The chosen superpixels, as one white outline."""
    fill, edge = (packed(np.array([0 * WHITE, WHITE]), np.array([0, share])) for share in (0.12, 1))
    return LabelLayer(labels, fill, edge, chosen.astype(np.uint8))


def caption_on(mask: Mask, text: str, colour: str) -> Caption:
    row, column = mask.middle if mask.area else (0, 0)
    return Caption(text, row / mask.shape[0], column / mask.shape[1], colour)


def compared(pinned: Reel, reel: Reel, index: int, focus: Focus) -> tuple[list[Pane], Legend]:
    """The end of the pinned run beside a step of the present one."""
    before, _ = draw(pinned, len(pinned.frames) - 1, focus, is_pinned=True)
    after, legend = draw(reel, index, focus)
    return [
        replace(
            pane,
            title=f"{name}: {pane.title or _summary(own, place)}",
            key=pane.key if own is reel else None,
        )
        for name, own, place, panes in (("Pinned", pinned, -1, before), ("Now", reel, index, after))
        for pane in panes
    ], legend


def _summary(reel: Reel, index: int) -> str:
    frame = reel.frames[index]
    found = np.unique(frame.owners[frame.owners >= 0])
    if frame.comparison and len(found):
        mean = frame.comparison.overlaps[found].mean()
        return f"{counted(len(found), 'object')}, mean IoU {mean:.2f}"
    return counted(len(found), "object")


def draw(
    reel: Reel, index: int, focus: Focus, is_pinned: bool = False
) -> tuple[list[Pane], Legend]:
    frame = reel.frames[index]
    selected = None if is_pinned else focus.object
    match focus.stage:
        case Stage.PROPOSALS:
            best = np.argsort(-frame.table.score).tolist()
            return _proposals(frame, best if is_pinned else focus.listed, focus)
        case Stage.SUPERPIXELS:
            return _superpixels(frame)
        case Stage.THETA:
            return _thetas(reel, index, selected, focus)
        case Stage.ERRORS if frame.comparison:
            return _errors(reel, frame)
    return _result(reel, frame, selected)


def _proposals(frame: Frame, rows: Sequence[int], focus: Focus) -> tuple[list[Pane], Legend]:
    table, evidence = frame.table, frame.step.scene.evidence
    rows = [row for row in rows if row < len(table.proposal)]

    def single(row: int, fill: float) -> tuple[MaskLayer, Caption]:
        number, category = int(table.proposal[row]), table.category[row]
        mask, colour = evidence.proposals[number].mask, numbered(category)
        text = f"#{number} {evidence.categories[category].name} {table.score[row]:.2f}"
        return outlined([mask], [colour], fill), caption_on(mask, text, colour)

    masks = {row: evidence.proposals[table.proposal[row]].mask for row in rows}
    shown = _unlike(masks) if focus.stage not in focus.side_by_side else rows[:_MOST_PROPOSALS]
    legend = Legend(
        f"{len(shown)} of the {counted(len(rows), 'proposal')} in the table, with predicted "
        "overlaps. Click the picture to list those under the pointer."
    )
    if shown and focus.stage in focus.side_by_side:
        singles = [(single(row, 0.55), int(table.proposal[row])) for row in shown]
        return [Pane([layer], (), tag.text, True, key) for (layer, tag), key in singles], legend
    chosen = [row for row in rows if table.proposal[row] == focus.proposal][:1]
    drawn = [single(row, 0.5) for row in chosen] or [single(row, 0.05) for row in shown]
    return [Pane([layer for layer, _ in drawn[::-1]], [tag for _, tag in drawn])], legend


def _unlike(masks: dict[int, Mask]) -> list[int]:
    """The first few rows, less those whose outlines would only be drawn over an earlier one."""
    boxes: dict[int, np.ndarray] = {}
    for row, mask in masks.items():
        box = np.array([mask.top, mask.bottom, mask.left, mask.right])
        if all(np.abs(box - other).max() > max(mask.crop.shape) / 4 for other in boxes.values()):
            boxes[row] = box
        if len(boxes) == _MOST_PROPOSALS:
            break
    return list(boxes)


def _superpixels(frame: Frame) -> tuple[list[Pane], Legend]:
    partition = frame.step.scene.partition
    hues = np.random.default_rng(0).uniform(40, 255, (len(partition.sizes), 3))
    covered = partition.members.sum(axis=0) > 0
    fill = packed(hues * covered[:, None], np.where(covered, 0.55, 0.45))
    text = (
        f"{counted(len(partition.sizes), 'superpixel')}, cut by "
        f"{counted(len(partition.members), 'proposal')}. Dark: no proposal."
    )
    return [Pane([LabelLayer(partition.labels, fill)], grey=True)], Legend(text)


def _thetas(
    reel: Reel, index: int, selected: int | None, focus: Focus
) -> tuple[list[Pane], Legend]:
    step = reel.frames[index].step
    states = list(step.objects)
    if focus.stage not in focus.side_by_side:
        states = [state for state in states if state.id == selected] or states[:1]
    text = "Each superpixel's share in the object. Double-click to enlarge one, or to go back."
    if len(states) > _MOST_PANES:
        text = f"The first {_MOST_PANES} of {len(states)} objects. Select another and press G."
    opacity = 0.8 if len(states) > 1 else 0.62
    panes = []
    for state in states[:_MOST_PANES]:
        if focus.show_change:
            hues = colours.ramp(colours.CHANGES, 0.5 + reel.run.change(index, state))
        else:
            hues = colours.ramp(colours.SHARES, step.theta(state))
        layer = LabelLayer(step.scene.partition.labels, packed(hues, opacity))
        panes.append(Pane([layer], (), reel.run.name(state), True, state.id))
    legend = Legend(text, colours.SHARES, ("θ  0", "1"))
    if focus.show_change:
        legend = Legend("The change since the step before.", colours.CHANGES, ("Δθ  −0.5", "+0.5"))
    return panes or [Pane(title="No object in this step", grey=True)], legend


def _captions(reel: Reel, frame: Frame, texts: Sequence[str]) -> list[Caption]:
    return [
        Caption(text, row, column, object_colour(reel, state))
        for state, text, (row, column) in zip(frame.step.objects, texts, frame.centres, strict=True)
        if not np.isnan(row)
    ]


def _result(reel: Reel, frame: Frame, selected: int | None) -> tuple[list[Pane], Legend]:
    states = frame.step.objects
    captions = _captions(reel, frame, [reel.run.name(state) for state in states])
    hues = rgb([object_colour(reel, state) for state in states])
    is_selected = np.array([state.id == selected for state in states], bool)
    fill = packed(hues, _FILL + 0.1 * is_selected)
    edge = packed(np.where(is_selected[:, None], WHITE, hues), 1.0)
    if frame.step.kind == "label" and reel.result is not None:
        kept = [n for n, state in enumerate(states) if state.id in reel.result]
        masks = [reel.result[states[n].id].mask for n in kept]
        text = "Click anywhere to see why." if kept else "No objects were found."
        return [Pane([MaskLayer(masks, fill[kept], edge[kept])], captions)], Legend(text)
    fill, edge = np.append(np.uint32(0), fill), np.append(np.uint32(0), edge)
    layer = LabelLayer(frame.step.scene.partition.labels, fill, edge, frame.owners + 1)
    return [Pane([layer], captions)], Legend("What labelling would give if the run ended here.")


def _errors(reel: Reel, frame: Frame) -> tuple[list[Pane], Legend]:
    comparison = frame.comparison
    assert comparison is not None
    hues = packed(rgb([colour for _, colour in _VERDICTS.values()]), 0.65)
    layer = LabelLayer(comparison.pieces, np.append(np.uint32(0), hues)[comparison.verdicts])
    texts = [
        f"{reel.run.name(state)}: IoU {overlap:.2f}"
        for state, overlap in zip(frame.step.objects, comparison.overlaps, strict=True)
    ]
    legend = Legend(swatches=list(_VERDICTS.values()))
    return [Pane([layer], _captions(reel, frame, texts), grey=True)], legend
