"""From boxes to scored proposals: the steps that training and segmenting share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csli.data.masks import Mask, Shape
from csli.data.resample import positive_part, resample
from csli.learning.adjustment import Adjustment, bounded
from csli.learning.mlp import Perceptron
from csli.learning.overlap import predict_overlaps
from csli.learning.tokens import unit
from csli.sources.candidates import GRID, remove_specks
from csli.sources.detector.features import Offers, describe_pairs, mean_tokens
from csli.sources.detector.outlines import CellInputs, cell_inputs
from csli.sources.detector.prompts import Outputs, Prompts


@dataclass(frozen=True, eq=False)
class Outlined:
    """A picture's boxes with their outlines. There is at least one."""

    outputs: Outputs
    prompts: Prompts
    inputs: Sequence[CellInputs]
    """For the boxes that SAM was given. Other proposers' masks follow, and stay as they are."""
    offers: Offers

    @classmethod
    def of(
        cls,
        outputs: Outputs,
        prompts: Prompts,
        outliner: Perceptron,
        foreign: Prompts | None = None,
    ) -> "Outlined":
        inputs = list(cell_inputs(outputs, prompts))
        outlines = [own.field(own.logits(outliner)) for own in inputs]
        if foreign:
            prompts, outlines = prompts + foreign, [*outlines, *foreign.fields[:, 0]]
        offers = Offers.of(prompts, np.array(outlines), np.arange(len(prompts)) < len(inputs))
        return cls(outputs, prompts, inputs, offers)

    @cached_property
    def tokens(self) -> np.ndarray:
        """The direction of each offer's mean token."""
        return unit(mean_tokens(self.outputs, self.offers.fields))

    def pairs(self, also: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        also = np.zeros(len(self.outputs.names), bool) if also is None else also
        return describe_pairs(self.outputs, self.prompts, self.offers, also)

    def scores(self, regressor: Perceptron, also: np.ndarray | None = None) -> np.ndarray:
        """(offers, the detector's classes)."""
        rows, kinds, features = self.pairs(also)
        scores = np.zeros((len(self.offers.fields), len(self.outputs.names)), np.float32)
        scores[rows, kinds] = predict_overlaps(regressor, features)
        return scores

    def masks(self, shape: Shape) -> list[Mask]:
        return [positive_part(field, shape) for field in self.offers.fields]

    def adjusted(self, row: int, adjustment: Adjustment, shape: Shape) -> Mask:
        """A box's outline as the user would draw it."""
        own, outputs = self.inputs[row], self.outputs
        by_cell, by_token, bias = np.split(adjustment.outline, [own.planes.shape[-1], -1])
        patches = (outputs.units @ by_token).reshape(outputs.tokens.shape[:2])
        shift = own.planes @ by_cell + resample(patches, (GRID, GRID), own.window) + bias
        remove_specks(field := own.field(bounded(self.offers.fields[row][own.window]) + shift))
        return positive_part(field, shape)
