"""A sheet's objects and ignore regions as a pane, with a stroke that is being painted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from csli.data.masks import Mask
from csli.project.sheet import Item, ProjectClass, Sheet
from csli.utils.palette import numbered
from csli_gui.canvas.colours import EXCLUDE, INCLUDE, WHITE, packed, rgb
from csli_gui.canvas.layers import Layer, MaskLayer, outlined
from csli_gui.canvas.pane import Pane, caption_on

_IGNORED = "#b0b0b0"
_MOST_CAPTIONS = 40


@dataclass(frozen=True)
class Style:
    opacity: float = 0.4
    outlines_only: bool = False
    by_class: bool = False
    captions: bool = True


class LiveStroke(NamedTuple):
    mask: Mask
    """It grows in place, and the canvas is patched to match."""
    target: Item | None
    adds: bool
    of_ignored: bool


@dataclass(frozen=True, eq=False)
class AnnotationLayer:
    sheet: Sheet
    classes: Mapping[int, ProjectClass]
    style: Style = Style()
    selected: Sequence[Item] = ()
    stroke: LiveStroke | None = None

    def colours(self, *more: Item) -> dict[int, str]:
        """By id. Deleted objects keep their turn, so that the rest keep their colours."""
        items = (*self.sheet.items, *more)
        if self.style.by_class:
            return {item.id: self.classes[item.class_id].colour for item in items}
        return {item.id: numbered(place) for place, item in enumerate(items)}

    def pane(self, title: str = "", over: Sequence[Layer] = ()) -> Pane:
        sheet, colours = self.sheet, self.colours()
        shown = [item for item in sheet.objects if not item.hidden]
        ignored = self.stroke if self.stroke and self.stroke.of_ignored else None
        layers: list[Layer] = [self._objects(shown, colours, None if ignored else self.stroke)]
        if sheet.ignore or ignored:
            layers.append(_ignored(sheet.ignore, ignored))
        for item in self.selected:
            scribbles = (item.include, INCLUDE), (item.exclude, EXCLUDE)
            layers += [outlined([mask], [colour], 1.0) for mask, colour in scribbles if mask]
        # A name would hide a small object, and says little where many share it.
        alike, least = Counter(item.class_id for item in shown), max(sheet.shape) / 8
        named = shown if self.style.captions and len(shown) <= _MOST_CAPTIONS else []
        named = [o for o in named if alike[o.class_id] <= 3 or max(o.mask.crop.shape) > least]
        texts = {o: self.classes[o.class_id].name + "?" * (not o.confirmed) for o in named}
        captions = [caption_on(o.mask, text, colours[o.id]) for o, text in texts.items()]
        return Pane([*layers, *over], captions, title)

    def _objects(
        self, items: list[Item], colours: dict[int, str], stroke: LiveStroke | None
    ) -> MaskLayer:
        """Proposed objects are paler, with a dashed outline."""
        masks, numbers = [item.mask for item in items], list(range(1, len(items) + 1))
        if stroke:
            target, ids = stroke.target, [item.id for item in items]
            if target and target.id not in ids:
                items, colours = [*items, target], self.colours(target)
            masks.append(stroke.mask)
            numbers.append(0 if target is None else (*ids, target.id).index(target.id) + 1)
        hues, chosen = rgb([colours[item.id] for item in items]), {o.id for o in self.selected}
        proposed = np.array([not item.confirmed for item in items], bool)
        selected = np.array([item.id in chosen for item in items], bool)
        opacity = 0.0 if self.style.outlines_only else self.style.opacity
        edge = packed(np.where(selected[:, None], WHITE, hues), 1.0)
        gaps = np.where(proposed, packed(0 * hues, 0.75), edge)
        fill = packed(hues, opacity * np.where(proposed, 0.7, 1))
        return MaskLayer(masks, fill, edge, gaps, numbers)


def _ignored(region: Mask | None, stroke: LiveStroke | None) -> MaskLayer:
    masks, numbers = ([region], [1]) if region else ([], [])
    if stroke:
        masks, numbers = [*masks, stroke.mask], [*numbers, int(stroke.adds)]
    hue = rgb([_IGNORED])
    return MaskLayer(masks, packed(hue, 0.6), packed(hue, 1.0), None, numbers, hatched=True)
