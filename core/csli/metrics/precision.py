"""COCO's mask average precision, computed by pycocotools."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from csli.dataset import Annotation, Category, Object
from csli.formats.rle import encode_mask


class PrecisionTally:
    """Crowds count as COCO counts them. Other pixels that are not labelled are left out."""

    def __init__(self, categories: Sequence[Category]) -> None:
        self._ids = {category.name: number for number, category in enumerate(categories, 1)}
        self._pictures = 0
        self._true: list[dict[str, Any]] = []
        self._found: list[dict[str, Any]] = []

    def add(self, predicted: Sequence[Object], truth: Annotation) -> None:
        self._pictures += 1
        void = [truth.ignore.less(item.mask for item in truth.asides)] if truth.ignore else []
        for entries, objects in (
            (self._true, (*truth.objects, *truth.asides)),
            (self._found, predicted),
        ):
            for item in objects:
                if item.category in self._ids and (mask := item.mask.less(void)).area:
                    entries.append(
                        {
                            "id": len(entries) + 1,
                            "image_id": self._pictures,
                            "category_id": self._ids[item.category],
                            "segmentation": encode_mask(mask),
                            "area": mask.area,
                            "iscrowd": int(item in truth.asides),
                            "score": item.score,
                        }
                    )

    def by_class(self) -> dict[str, float]:
        """AP over the IoU thresholds 0.5 to 0.95, as a percentage, for the classes in the truth."""
        with redirect_stdout(io.StringIO()):
            scorer = COCOeval(self._indexed(self._true), self._indexed(self._found), "segm")
            scorer.params.areaRng, scorer.params.areaRngLbl = scorer.params.areaRng[:1], ["all"]
            scorer.evaluate()
            scorer.accumulate()
        precision = scorer.eval["precision"][:, :, :, 0, -1]
        means = zip(self._ids, np.mean(precision, axis=(0, 1)).tolist(), strict=True)
        return {name: 100 * mean for name, mean in means if mean >= 0}

    def _indexed(self, annotations: list[dict[str, Any]]) -> COCO:
        index = COCO()
        images = [
            {"id": number, "height": 0, "width": 0} for number in range(1, self._pictures + 1)
        ]
        categories = [{"id": number} for number in self._ids.values()]
        index.dataset = {"images": images, "categories": categories, "annotations": annotations}
        index.createIndex()
        return index
