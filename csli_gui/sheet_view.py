"""The project's objects on the canvas, with whatever a tool is drawing over them."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from csli.data.masks import Mask
from csli.project.sheet import Item, Sheet
from csli.utils.palette import numbered
from csli_gui.canvas.canvas import Canvas
from csli_gui.canvas.layers import Layer, MaskLayer
from csli_gui.canvas.pane import Pane
from csli_gui.colours import WHITE, packed, rgb
from csli_gui.editor import Editor
from csli_gui.stages import caption_on, outlined

_IGNORED, _INCLUDE, _EXCLUDE = "#b0b0b0", "#00e0a0", "#ff5030"
_MOST_CAPTIONS = 40


@dataclass(frozen=True)
class Looks:
    opacity: float = 0.4
    outlines_only: bool = False
    by_class: bool = False
    captions: bool = True


@dataclass(frozen=True, eq=False)
class _LiveStroke:
    mask: Mask
    target: Item | None
    adds: bool


class SheetView(QObject):
    changed = Signal()

    def __init__(self, editor: Editor, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._editor, self.canvas = editor, canvas
        self.looks = Looks()
        self._stroke: _LiveStroke | None = None
        self._scribble: list[Layer] = []

    def restyle(self, **values: object) -> None:
        self.looks = replace(self.looks, **values)  # type: ignore[arg-type]
        self.changed.emit()

    def colours(self, sheet: Sheet) -> dict[int, str]:
        """By id. Deleted objects keep their turn, so that the rest keep their colours."""
        if self.looks.by_class:
            return {item.id: self._editor.classes[item.class_id].colour for item in sheet.items}
        return {item.id: numbered(place) for place, item in enumerate(sheet.items)}

    def show_stroke(self, mask: Mask | None, target: Item | None = None, adds: bool = True) -> None:
        """`mask` is live: the canvas is patched as it grows. Ignore regions have no target."""
        self._stroke, self._scribble = _LiveStroke(mask, target, adds) if mask else None, []
        self._swap()

    def show_scribble(self, mask: Mask, include: bool) -> None:
        self._scribble = [outlined([mask], [_INCLUDE if include else _EXCLUDE], 1.0)]
        self._swap()

    def _swap(self) -> None:
        """A stroke starts empty, so what is already rendered can stay."""
        if self._editor.sheet and (self._stroke or self._scribble) and len(self.canvas.panes) == 1:
            self.canvas.swap_pane(self.pane(self._editor.sheet))
        else:
            self.changed.emit()

    def show_preview(self, mask: Mask | None, adds: bool, is_firm: bool) -> None:
        colour = ("#00e5ff" if is_firm else "#ffffff") if adds else _EXCLUDE
        self.canvas.set_highlight(
            [outlined([mask], [colour], 0.45 if is_firm else 0.2)] if mask else []
        )

    def pane(self, sheet: Sheet) -> Pane:
        editor, stroke = self._editor, self._stroke
        colours = self.colours(sheet)
        shown = [(item, colours[item.id]) for item in sheet.objects if not item.hidden]
        ignored = stroke if stroke and editor.paint_ignored else None
        layers: list[Layer] = [self._objects(sheet, shown, None if ignored else stroke)]
        if sheet.ignore or ignored:
            layers.append(_ignored(sheet.ignore, ignored))
        for item in editor.selected:
            marks = [
                (m, colour)
                for m, colour in ((item.include, _INCLUDE), (item.exclude, _EXCLUDE))
                if m
            ]
            layers += [outlined([mask], [colour], 1.0) for mask, colour in marks]
        # A name would hide a small object, and says little where many share it.
        alike, least = Counter(item.class_id for item, _ in shown), max(sheet.shape) / 8
        captioned = shown if self.looks.captions and len(shown) <= _MOST_CAPTIONS else []
        captions = [
            caption_on(
                item.mask, editor.classes[item.class_id].name + "?" * (not item.confirmed), colour
            )
            for item, colour in captioned
            if alike[item.class_id] <= 3 or max(item.mask.crop.shape) > least
        ]
        return Pane([*layers, *self._scribble], captions)

    def _objects(
        self, sheet: Sheet, shown: list[tuple[Item, str]], stroke: _LiveStroke | None
    ) -> MaskLayer:
        """Proposed objects are paler, with a dashed outline."""
        items, masks = [item for item, _ in shown], [item.mask for item, _ in shown]
        names, numbers = [name for _, name in shown], list(range(1, len(shown) + 1))
        if stroke:
            target, ids = stroke.target, [item.id for item in items]
            if target and target.id not in ids:
                items, names = (
                    [*items, target],
                    [*names, self.colours(replace(sheet, items=(*sheet.items, target)))[target.id]],
                )
            masks.append(stroke.mask)
            numbers.append(0 if target is None else (*ids, target.id).index(target.id) + 1)
        hues, opacity = rgb(names), 0.0 if self.looks.outlines_only else self.looks.opacity
        proposed = np.array([not item.confirmed for item in items], bool)
        selected = np.array([item.id in self._editor.selection for item in items], bool)
        edge = packed(np.where(selected[:, None], WHITE, hues), 1.0)
        gaps = np.where(proposed, packed(0 * hues, 0.75), edge)
        return MaskLayer(
            masks, packed(hues, opacity * np.where(proposed, 0.7, 1)), edge, gaps, numbers
        )


def _ignored(region: Mask | None, stroke: _LiveStroke | None) -> MaskLayer:
    masks, numbers = ([region], [1]) if region else ([], [])
    if stroke:
        masks, numbers = [*masks, stroke.mask], [*numbers, int(stroke.adds)]
    hue = rgb([_IGNORED])
    return MaskLayer(masks, packed(hue, 0.6), packed(hue, 1.0), None, numbers, hatched=True)
