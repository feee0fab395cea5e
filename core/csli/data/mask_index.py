"""Many masks, searched by their boxes, so that thousands need no loop over all pairs."""

from collections.abc import Iterable

import numpy as np

from csli.data.masks import Mask


class MaskIndex:
    def __init__(self, masks: Iterable[Mask]) -> None:
        self._masks = list(masks)
        boxes = [(mask.top, mask.bottom, mask.left, mask.right) for mask in self._masks]
        self._top, self._bottom, self._left, self._right = np.reshape(boxes, (-1, 4)).T.copy()

    def near(self, mask: Mask) -> list[Mask]:
        """Those whose boxes meet this one's."""
        meets = (self._top < mask.bottom) & (self._bottom > mask.top)
        meets &= (self._left < mask.right) & (self._right > mask.left)
        return [self._masks[place] for place in np.flatnonzero(meets)]

    def cut_from(self, mask: Mask) -> Mask:
        """The very same mask if nothing is taken from it."""
        return mask.less(self.near(mask))
