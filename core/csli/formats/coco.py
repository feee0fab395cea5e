"""COCO instances files."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from csli.dataset import Annotation, Category
from csli.files import write_json
from csli.formats.rle import encode_mask


def write_coco(
    path: Path | str, categories: Sequence[Category], pictures: Iterable[tuple[str, Annotation]]
) -> None:
    """Write named pictures and their scored objects."""
    numbers = {category.name: number for number, category in enumerate(categories, 1)}
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, (name, annotation) in enumerate(pictures, 1):
        height, width = annotation.shape
        images.append({"id": image_id, "file_name": name, "width": width, "height": height})
        for item in annotation.objects:
            mask = item.mask
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": numbers[item.category],
                    "segmentation": encode_mask(mask),
                    "area": mask.area,
                    "bbox": [mask.left, mask.top, mask.right - mask.left, mask.bottom - mask.top],
                    "iscrowd": 0,
                    "score": round(item.score, 4),
                }
            )
    document = {
        "info": {"description": "Objects found by CSLI"},
        "licenses": [],
        "images": images,
        "categories": [
            {"id": numbers[c.name], "name": c.name, "isthing": int(not c.stuff)} for c in categories
        ],
        "annotations": annotations,
    }
    write_json(Path(path), document)
