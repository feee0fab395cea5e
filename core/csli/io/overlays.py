"""Pictures with their objects drawn on, to look through outside the window."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from csli.data.dataset import Object
from csli.data.label_maps import borders
from csli.data.masks import paint
from csli.data.pictures import reduced
from csli.utils.errors import CsliError
from csli.utils.files import EXPORT_MARK
from csli.utils.outputs import PictureResults
from csli.utils.palette import numbered

_LONGEST_SIDE = 1600
_OPACITY = 0.4


def overlay(picture: np.ndarray, objects: Sequence[Object], title: str = "") -> Image.Image:
    pixels = reduced(picture, _LONGEST_SIDE).copy()
    shape = (pixels.shape[0], pixels.shape[1])
    masks = [item.mask.resized(shape) for item in objects]
    numbers = paint(masks, range(1, len(masks) + 1), shape)
    colours = np.array([ImageColor.getrgb(numbered(n - 1)) for n in range(len(masks) + 1)])[numbers]
    opacity = (numbers > 0) * np.where(borders(numbers), 1, _OPACITY)
    image = Image.fromarray((pixels + opacity[..., None] * (colours - pixels)).astype(np.uint8))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(max(max(shape) // 50, 12))
    style = {"fill": "white", "font": font, "stroke_width": 2, "stroke_fill": "black"}
    for item, mask in zip(objects, masks, strict=True):
        if mask.area:
            text = item.category if item.score == 1 else f"{item.category} {item.score:.0%}"
            draw.text(mask.middle[::-1], text, anchor="mm", **style)  # type: ignore[arg-type]
    draw.text((6, 4), title, **style)  # type: ignore[arg-type]
    return image


def overlay_folder(folder: Path, kind: str, names: Iterable[str] = ()) -> PictureResults:
    """A folder of our own, so that no drawing is later taken for one of the user's pictures."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / EXPORT_MARK).exists():
        raise CsliError(f"{folder}: holds other files; name a new folder for the pictures")
    results = PictureResults(folder, kind)
    results.prepare(names)
    return results
