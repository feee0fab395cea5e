"""A few tiny pictures of discs and blocks, with scored masks as another model might give."""

import json

import numpy as np
from PIL import Image

from csli import Mask
from csli.data.rle import encode_mask

SHAPES = ((48, 64), (64, 48), (40, 40), (9, 90))


def write_tiny_folder(folder, seed):
    """Returns the file of masks. A folder that is there already is left as it is."""
    path = folder.with_suffix(".json")
    if folder.exists():
        return path
    folder.mkdir()
    chance, images, annotations = np.random.default_rng(seed), [], []
    for number, (height, width) in enumerate(SHAPES):
        pixels = chance.integers(90, 120, (height, width, 3), np.uint8)
        for category in (1, 1, 2):
            rows, columns = np.ogrid[:height, :width]
            down, across = rows - chance.integers(height), columns - chance.integers(width)
            reach = np.hypot(down, across) if category == 1 else np.maximum(abs(down), abs(across))
            pixels[reach < 9] = (230, 60, 40) if category == 1 else (30, 60, 220)
            annotations += [
                {
                    "image_id": number,
                    "category_id": category,
                    "segmentation": encode_mask(Mask.from_array(reach < radius)),
                    "score": score,
                }
                for radius, score in ((9, 0.9), (7, 0.6), (12, 0.5))
            ]
        Image.fromarray(pixels).save(folder / f"{number}.png")
        images.append(
            {"id": number, "file_name": f"{number}.png", "height": height, "width": width}
        )
    categories = [{"id": 1, "name": "disc"}, {"id": 2, "name": "block"}]
    path.write_text(
        json.dumps({"images": images, "categories": categories, "annotations": annotations})
    )
    return path
