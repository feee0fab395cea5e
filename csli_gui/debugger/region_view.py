"""What the Regions view draws: the superpixels, their provisional labels and the regions."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from csli.utils.palette import numbered
from csli.utils.text import counted
from csli_gui.canvas import LabelLayer, Pane, Pointed, caption_on, highlighted, outlined_groups
from csli_gui.canvas.colours import WHITE, packed, rgb
from csli_gui.debugger.sampler_steps import SamplerSteps
from csli_gui.shell import Drawing, Highlight
from csli_gui.state import RegionState, View, ViewState
from csli_gui.widgets import Legend

if TYPE_CHECKING:
    from csli.sources.regions.segmenter import Regions

_SUPERPIXELS, _LIKELIEST, _LABELS, _REGIONS = range(4)
_MOST_CAPTIONS = 8
_LEAST_CAPTIONED_SHARE = 0.01
_LISTED = 3


class RegionView:
    def __init__(self, regions: RegionState, view: ViewState) -> None:
        self._regions, self._view = regions, view
        self.steps = SamplerSteps(regions)
        self.enlarged = _REGIONS
        """The pane that is shown when they are not side by side."""

    def _labels(self, found: Regions, pane: int | None = _LABELS) -> np.ndarray:
        step = 0 if pane == _LIKELIEST else min(self.steps.index, len(found.sweeps) - 1)
        return found.sweeps[step].labels

    def _groups(self, found: Regions, pane: int | None) -> np.ndarray:
        """What each superpixel is part of, in a pane."""
        if pane == _SUPERPIXELS:
            return np.arange(len(found.superpixels.graph))
        if pane == _REGIONS and self.steps.is_at_end:
            return self._regions.parts
        return found.superpixels.graph.parts_of_labels(self._labels(found, pane))

    def draw(self) -> Drawing:
        if (found := self._regions.found) is None:
            return [Pane()], Legend(self._regions.status)
        views = (
            self._superpixels,
            partial(self._labelled, _LIKELIEST, "Likeliest classes"),
            partial(self._labelled, _LABELS, "Provisional labels, smoothed by the CRF"),
            self._merged,
        )
        side_by_side = View.REGIONS in self._view.side_by_side
        panes = [view(found) for view in (views if side_by_side else [views[self.enlarged]])]
        return panes, Legend(
            "The labels only help to find regions. Double-click to enlarge a view, or to go back."
        )

    def _superpixels(self, found: Regions) -> Pane:
        count = len(found.superpixels.graph)
        layer = outlined_groups(found.superpixels.labels, np.arange(count), 0.35)
        return Pane([layer], (), counted(count, "superpixel"), key=_SUPERPIXELS)

    def _labelled(self, pane: int, title: str, found: Regions) -> Pane:
        labels, superpixels = self._labels(found, pane), found.superpixels
        # There are more classes than colours, so those likeliest in this picture choose first.
        ranks = np.argsort(np.argsort(-np.exp(-found.crf.unary).sum(axis=0)))
        names = [numbered(rank) for rank in ranks]
        hues = rgb(names)
        layer = LabelLayer(superpixels.labels, packed(hues, 0.55), packed(hues, 1.0), labels)
        parts, captions = self._groups(found, pane), []
        for part in range(min(parts.max() + 1, _MOST_CAPTIONS)):
            mask, label = superpixels.mask(parts == part), labels[parts == part][0]
            if mask.area >= _LEAST_CAPTIONED_SHARE * superpixels.labels.size:
                captions.append(caption_on(mask, found.class_names[label], names[label]))
        return Pane([layer], captions, title, True, pane)

    def _merged(self, found: Regions) -> Pane:
        parts = self._groups(found, _REGIONS)
        hues = rgb([numbered(number) for number in range(parts.max() + 1)])
        fill, edge = packed(hues, 0.45), packed(0 * hues + WHITE, 0.9)
        title = counted(len(hues), "region") + ("" if self.steps.is_at_end else " of one label")
        layer = LabelLayer(found.superpixels.labels, fill, edge, parts)
        return Pane([layer], (), title, key=_REGIONS)

    def point_at(self, pointed: Pointed) -> Highlight:
        """What to light in every pane, and a note about it."""
        if (found := self._regions.found) is None:
            return [], ""
        [number] = found.superpixels_at(np.array([[pointed.column + 0.5, pointed.row + 0.5]]))
        groups, regions = self._groups(found, pointed.pane.key), self._groups(found, _REGIONS)
        chances, areas = np.exp(-found.crf.unary[number]), found.superpixels.graph.areas
        likeliest = (
            f"{found.class_names[label]} {chances[label]:.2f}"
            for label in np.argsort(-chances)[:_LISTED]
        )
        share = areas[regions == regions[number]].sum() / areas.sum()
        note = (
            f"Superpixel {number}:   {',   '.join(likeliest)}\n"
            f"Labelled {found.class_names[self._labels(found)[number]]}, in region "
            f"{regions[number] + 1} ({share:.1%} of the picture)"
        )
        return [highlighted(found.superpixels.labels, groups == groups[number])], note
