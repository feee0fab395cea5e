"""One outline for each box, from SAM's four masks, the class map and the neighbouring boxes.

SAM often gives a part of what the box holds, or takes in what lies in front. A small network
decides cell by cell.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.special import expit

from csli.data.boxes import box_areas, box_overlaps, boxes_around
from csli.data.masks import Mask, Window
from csli.data.resample import resample
from csli.learning.mlp import Perceptron
from csli.learning.tokens import unit
from csli.sources.candidates import GRID
from csli.sources.detector.prompts import Outputs, Prompts

_MARGIN = 0.15
_CENTRES = (np.arange(GRID) + 0.5) / GRID
_SHARPNESS = 10.0
_COVERED = ("dining table", "couch", "bed", "potted plant")
"""Other things usually lie on or in these, and SAM leaves them out."""
# The network's logits level off inside an object. SAM's do not, and place small objects' edges.
_OWN_SHARE, _LEAN = 0.25, 0.4
_OUTSIDE = -8.0


@dataclass(frozen=True, eq=False)
class CellInputs:
    """What the network sees of the cells in and around one box."""

    window: Window
    planes: np.ndarray
    """(rows, columns, inputs)."""
    constants: np.ndarray
    """The inputs that are the same for every cell."""
    single: np.ndarray
    """The logits of SAM's single mask."""

    def logits(self, network: Perceptron) -> np.ndarray:
        by_cell, by_box = np.split(network.hidden_weights, [self.planes.shape[-1]])
        hidden = self.planes @ by_cell + (self.constants @ by_box + network.hidden_bias)
        [lead], [bias] = np.diff(network.output_weights).T, np.diff(network.output_bias)
        return np.maximum(hidden, 0) @ lead + bias + _OWN_SHARE * self.single + _LEAN

    def field(self, logits: np.ndarray) -> np.ndarray:
        field = np.full((GRID, GRID), _OUTSIDE, np.float32)
        field[self.window] = logits
        return field


def cell_inputs(outputs: Outputs, prompts: Prompts) -> Iterator[CellInputs]:
    insides, areas = expit(prompts.fields[:, 0]), box_areas(prompts.boxes)
    overlaps = box_overlaps(prompts.boxes[:, None], prompts.boxes)
    firmness = prompts.chance**3 * prompts.is_detected
    foreground, kinds = outputs.fine_map.sum(axis=0), prompts.classes
    is_person, is_covered = outputs.is_among("person"), outputs.is_among(*_COVERED)
    lows, highs = prompts.boxes[:, :2, None], prompts.boxes[:, 2:, None]
    sides = highs - lows + 1e-3
    depths = np.minimum(_CENTRES - lows, highs - _CENTRES) / sides
    likeness = _likeness(outputs, insides, (depths[:, 1, :, None] > 0) & (depths[:, 0, None] > 0))
    for row, kind in enumerate(kinds):
        columns, rows = (np.flatnonzero(n) for n in depths[row] > -_MARGIN - 1 / GRID / sides[row])
        window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        across, down = depths[row, 0, columns], depths[row, 1, rows, None]
        logits, inside = prompts.fields[row][:, *window], insides[row][window]
        mapped, is_mapped = outputs.fine_map[outputs.planes[kind]][window], outputs.planes[kind] > 0
        is_near = (overlaps[row] > 0) & (overlaps[row] < 0.7) & (firmness > 0.1)
        rivals = [
            np.flatnonzero(is_near & ((kinds == kind) == same) & ((areas < areas[row]) == smaller))
            for same in (False, True)
            for smaller in (False, True)
        ]
        planes = np.broadcast_arrays(
            *np.tanh(logits / 4),
            np.tanh(logits[0] / 1.5),
            ndimage.uniform_filter(inside, max(int(GRID * areas[row] ** 0.5 / 6), 3)),
            *(mapped, np.log(mapped + 0.01) * is_mapped, foreground[window] - mapped),
            *resample(likeness[row], (GRID, GRID), window),
            *((insides[r, *window] * firmness[r, None, None]).max(0, initial=0) for r in rivals),
            *(np.minimum(down, across).clip(-0.3, 0.15), down + across),
            (_CENTRES[rows, None] - lows[row, 1]) / sides[row, 1],
        )
        own_boxes = boxes_around([Mask.from_array(field > 0) for field in prompts.fields[row]])
        constants = (
            *prompts.quality[row],
            *box_overlaps(prompts.boxes[row], own_boxes),
            *(prompts.chance[row], prompts.is_detected[row], np.log(areas[row] + 1e-5)),
            (mapped * inside).sum() / (inside.sum() + 1e-6),
            inside.sum() / GRID**2 / (areas[row] + 1e-5),
            *(is_mapped, is_person[kind], is_covered[kind]),
        )
        stacked = np.stack(planes, axis=-1, dtype=np.float32)
        yield CellInputs(window, stacked, np.array(constants, np.float32), logits[0])


def _likeness(outputs: Outputs, insides: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(boxes, 4, rows, columns): how like SAM's mask each patch is, and how like the box."""
    units, masks, boxes = outputs.units, outputs.by_patch(insides), outputs.by_patch(boxes)
    kernel = np.exp(_SHARPNESS * (units @ units.T - 1))
    near, far, total = masks @ kernel, (1 - np.maximum(boxes, masks)) @ kernel, kernel.sum(axis=0)
    planes = [unit(masks @ units) @ units.T, near / (near + far + 1e-9), near / total]
    stacked = np.stack([*planes, boxes @ kernel / total], axis=1)
    return stacked.reshape(len(masks), 4, *outputs.tokens.shape[:2])
