"""Finding pictures and reading them as upright 8-bit RGB."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from csli.errors import PictureError
from csli.files import PICTURE_SUFFIXES

MAX_PIXELS = 200_000_000
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_NUMBER = re.compile(r"\d+")
_DEEP_MODES = ("I", "I;16", "I;16B", "I;16L", "I;16N", "F")

# Our own limit replaces Pillow's lower one.
Image.MAX_IMAGE_PIXELS = None


def find_pictures(path: Path) -> list[Path]:
    """The file itself, or the pictures below a folder in natural order."""
    if not path.is_dir():
        return [path]
    if not (names := picture_names(path)):
        raise PictureError(f"{path}: holds no JPEG, PNG, TIFF, WebP or BMP pictures")
    return [path / name for name in names]


def picture_names(folder: Path) -> list[str]:
    """Paths from `folder`, with forward slashes, in natural order. Hidden files are left out."""
    found = []
    for place, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        prefix = "".join(f"{part}/" for part in Path(place).relative_to(folder).parts)
        found += [
            prefix + name
            for name in names
            if name.lower().endswith(PICTURE_SUFFIXES) and not name.startswith(".")
        ]
    return sorted(found, key=natural_order)


def natural_order(name: str) -> str:
    return _NUMBER.sub(lambda digits: digits[0].zfill(20), name.casefold())


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open an image file within the size limit; any failure to read it names the file."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise PictureError(
                    f"{path}: {image.width}×{image.height} is over the limit of "
                    f"{MAX_PIXELS // 10**6} megapixels; reduce it or cut it up"
                )
            yield image
    except UnidentifiedImageError as error:
        raise PictureError(
            f"{path}: not a picture that can be read; use JPEG, PNG, TIFF, WebP or BMP"
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        cause = getattr(error, "strerror", None) or f"the picture is damaged ({error})"
        raise PictureError(f"{path}: {cause}") from error


def read_picture(path: Path | str) -> np.ndarray:
    """Read a picture as (height, width, 3) uint8, turned as its EXIF data says."""
    return _read(Path(path))


def _read(path: Path, least_side: int | None = None) -> np.ndarray:
    with open_image(path) as image:
        if least_side:
            image.draft(None, (least_side, least_side))
        # A camera's multi-frame JPEG is one picture with previews; other frames are content.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        if frames > 1:
            raise PictureError(f"{path}: holds {frames} frames; save each as a picture of its own")
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode in _DEEP_MODES:
            return as_rgb(np.asarray(image))
        if image.has_transparency_data:
            return as_rgb(np.asarray(image.convert("RGBA")))
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def as_rgb(pixels: np.ndarray) -> np.ndarray:
    """Grey, RGB or RGBA values of any depth as 8-bit RGB. Deep ones are scaled by their range."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise PictureError(f"an array of shape {pixels.shape} is not a grey, RGB or RGBA picture")
    if pixels.dtype != np.uint8:
        pixels = _stretch(pixels)
    if pixels.shape[2] == 4:
        layer = Image.fromarray(pixels)
        white = Image.new("RGB", layer.size, "white")
        white.paste(layer, mask=layer)
        return np.asarray(white)
    return pixels if pixels.shape[2] == 3 else np.repeat(pixels, 3, axis=2)


def _stretch(pixels: np.ndarray) -> np.ndarray:
    values = pixels.astype(np.float32)
    finite = np.isfinite(values)
    if not finite.any():
        return np.zeros(pixels.shape, np.uint8)
    low, high = values[finite].min(), values[finite].max()
    values[~finite] = low
    return ((values - low) * (255 / ((high - low) or 1))).round().astype(np.uint8)


def reduced(picture: np.ndarray, longest_side: int) -> np.ndarray:
    """The picture itself if it fits, or else a smaller copy."""
    height, width = picture.shape[:2]
    scale = longest_side / max(height, width)
    if scale >= 1:
        return picture
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    image = Image.fromarray(picture).resize(size, Image.Resampling.BICUBIC, reducing_gap=2.0)
    return np.asarray(image)


def fingerprint(picture: np.ndarray) -> int:
    """Identifies a picture by its pixels, and reveals nothing of them."""
    return int.from_bytes(hashlib.sha256(np.ascontiguousarray(picture).data).digest()[:8])


def read_thumbnail(path: Path, side: int) -> np.ndarray:
    return reduced(_read(path, side), side)
