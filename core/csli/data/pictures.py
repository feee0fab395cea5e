"""Finding pictures and reading them as upright 8-bit RGB."""

import hashlib
import logging
import math
import os
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from csli.data.intensity import row_strips, to_eight_bits
from csli.utils.errors import PictureError
from csli.utils.files import EXPORT_MARK, PICTURE_SUFFIXES

if TYPE_CHECKING:
    from tifffile import TiffFile

Picture = np.ndarray | Path | str
MAX_PIXELS = 200_000_000
_FORMATS = ("Jpeg", "Png", "Tiff", "WebP", "Bmp")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PREVIEWED_PIXELS, _PREVIEW_SIDE = 4_000_000, 700
# The decoders compute with whatever a damaged header holds.
_DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    LookupError,
    TypeError,
    ArithmeticError,
    RuntimeError,
    Image.DecompressionBombError,
    ImportError,
    struct.error,
    zlib.error,
)
_NUMBER = re.compile(r"\d+")

# These would print each of a damaged file's faults, before our one line.
for _library in ("tifffile", "PIL"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def find_pictures(path: Path) -> list[Path]:
    """The file itself, or the pictures below a folder in natural order."""
    if not path.is_dir():
        return [path]
    if not (names := picture_names(path)):
        raise PictureError(f"{path}: holds no JPEG, PNG, TIFF, WebP or BMP pictures")
    return [path / name for name in names]


def picture_names(folder: Path) -> list[str]:
    return [name for name in file_names(folder) if name.lower().endswith(PICTURE_SUFFIXES)]


def file_names(folder: Path) -> list[str]:
    """Paths from `folder`, with forward slashes, in natural order; not hidden files nor exports."""
    found = []
    for place, subfolders, names in os.walk(folder):
        prefix = "".join(f"{part}/" for part in Path(place).relative_to(folder).parts)
        is_export = prefix and EXPORT_MARK in names
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and not is_export]
        found += [prefix + name for name in names if not name.startswith(".") and not is_export]
    return sorted(found, key=natural_order)


def natural_order(name: str) -> str:
    return _NUMBER.sub(lambda digits: digits[0].zfill(20), name.casefold())


def require_size(name: object, height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise PictureError(
            f"{name}: {width}×{height} is over the limit of {MAX_PIXELS // 10**6} megapixels; "
            "reduce it or cut it up"
        )


@contextmanager
def _opened(path: Path, content: bytes | None) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") if content is None else BytesIO(content) as stream:
            yield stream
    except UnidentifiedImageError as error:
        raise PictureError(
            f"{path}: not a picture that can be read; use JPEG, PNG, TIFF, WebP or BMP"
        ) from error
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"the picture is damaged ({error})"
        raise PictureError(f"{path}: {cause}") from error


def _identified(stream: BinaryIO) -> ImageFile.ImageFile:
    """As `Image.open`, whose limit on size is lower than ours and is set for the whole process."""
    start = stream.read(16)
    for kind in _FORMATS:
        import_module(f"PIL.{kind}ImagePlugin")
        decoder, accepts = Image.OPEN[kind.upper()]
        if accepts and accepts(start) is True:
            stream.seek(0)
            return decoder(stream, "")
    raise UnidentifiedImageError


@contextmanager
def open_image(
    path: Path, content: bytes | None = None, any_frames: bool = False
) -> Iterator[ImageFile.ImageFile]:
    """Open one picture within the size limit; any failure to read it names the file."""
    with _opened(path, content) as stream, _identified(stream) as image:
        require_size(path, image.height, image.width)
        # A camera's multi-frame JPEG is one picture with previews; other frames are content.
        frames = 1 if any_frames or image.format == "MPO" else getattr(image, "n_frames", 1)
        if frames > 1:
            raise PictureError(f"{path}: holds {frames} frames; save each as a picture of its own")
        yield image


def orientation(image: Image.Image) -> int:
    """EXIF's number. A PNG is asked only if its tags come early, or it would be decoded."""
    is_cheap = image.format != "PNG" or "exif" in image.info
    number = image.getexif().get(ExifTags.Base.Orientation) if is_cheap else 1
    return int(number) if number and number in range(1, 9) else 1


class Header(NamedTuple):
    shape: tuple[int, int]
    """The upright height and width."""
    orientation: int
    """EXIF's number for how the stored pixels are turned to be upright."""
    is_plain: bool
    """Whether every decoder gives the pixels that CSLI shows."""


def picture_shape(path: Path) -> tuple[int, int]:
    return read_header(path).shape


def read_header(path: Path) -> Header:
    """Readers and writers each ask about the same picture, so the last few answers are kept."""
    try:
        status = path.stat()
    except OSError as error:
        raise PictureError(f"{path}: {error.strerror}") from error
    return _header(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(8)
def _header(path: Path, _stamp: tuple[int, ...]) -> Header:
    with _open_tiff(path) as file:
        if file:
            page = file.pages.first
            shape, turn, is_plain = (
                (page.imagelength, page.imagewidth),
                _tiff_orientation(file),
                False,
            )
    if not file:
        with open_image(path) as image:
            shape, turn = (image.height, image.width), orientation(image)
            is_plain = (
                image.format in ("JPEG", "MPO", "PNG")
                and image.mode in ("L", "RGB", "P")
                and not image.has_transparency_data
                and not any(";16" in str(tile.args) for tile in image.tile)
            )
    return Header(shape[::-1] if turn > 4 else shape, turn, is_plain and turn == 1)


def upright(stored: np.ndarray, turn: int) -> np.ndarray:
    """A view of stored pixels, turned as an EXIF orientation says."""
    pixels = stored.swapaxes(0, 1) if turn > 4 else stored
    return pixels[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]


def read_picture(path: Path | str, content: bytes | None = None) -> np.ndarray:
    """Read a picture as CSLI shows it: upright, as its EXIF data says, and in 8 bits.

    Parameters
    ----------
    path : path
    content : bytes, optional
        The file's bytes, where the file itself is on another computer.

    Returns
    -------
    (height, width, 3) ndarray of uint8

    Examples
    --------
    >>> csli.read_picture("photos/2 cat.png").shape
    (300, 451, 3)
    """
    return _read(Path(path), content)


def as_picture(picture: Picture) -> np.ndarray:
    return as_rgb(picture) if isinstance(picture, np.ndarray) else read_picture(picture)


def _read(path: Path, content: bytes | None = None, least_side: int | None = None) -> np.ndarray:
    with _open_tiff(path, content) as file:
        if file and (pixels := _read_tiff(file, path)) is not None:
            return pixels
    with open_image(path, content, any_frames=bool(file)) as image:
        if image.format == "PNG" and any(";16B" in str(tile.args) for tile in image.tile):
            from imagecodecs import png_decode  # Pillow keeps only the top byte of deep colour.

            values = png_decode(path.read_bytes() if content is None else content)
            return as_rgb(upright(values, orientation(image)))
        if least_side:
            image.draft(None, (least_side, least_side))
        ImageOps.exif_transpose(image, in_place=True)
        if image.has_transparency_data:
            return as_rgb(np.asarray(image.convert("RGBA")))
        return _rgb_array(image)


def _rgb_array(image: Image.Image) -> np.ndarray:
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for rows in row_strips(image.height, image.width):
        strip = image.crop((0, rows.start, image.width, rows.stop))
        pixels[rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels


@contextmanager
def _open_tiff(path: Path, content: bytes | None = None) -> Iterator["TiffFile | None"]:
    """None for a file of another kind, whatever its name."""
    with _opened(path, content) as stream:
        if stream.read(4) not in _TIFF_SIGNATURES:
            yield None
            return
        import tifffile

        stream.seek(0)
        with tifffile.TiffFile(stream) as file:
            page = file.pages.first
            require_size(path, page.imagelength, page.imagewidth)
            # tifffile would fill a picture of any claimed size with zeros.
            if len(page.dataoffsets) < math.prod(page.chunked):
                raise ValueError("parts of it are missing")
            yield file


def _tiff_orientation(file: "TiffFile") -> int:
    turn = file.pages.first.tags.valueof("Orientation", 1)
    return int(turn) if turn in range(1, 9) else 1


def _tiff_values(file: "TiffFile", path: Path) -> np.ndarray | None:
    """(height, width, colours and alpha) as stored. Of a pyramid, that is the largest level.

    None where the values are neither grey nor RGB, and so are Pillow's to interpret.
    """
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

    series, page = file.series[0], file.pages.first
    height, width = page.imagelength, page.imagewidth
    full_size = [other for other in file.series[1:] if not other.keyframe.subfiletype & 0b101]
    planes = series.size // (height * width) * (1 + len(full_size))
    is_grey = page.photometric <= PHOTOMETRIC.MINISBLACK
    has_alpha = any(kind != EXTRASAMPLE.UNSPECIFIED for kind in page.extrasamples)
    colours = 1 if is_grey else page.samplesperpixel - len(page.extrasamples)
    if planes > colours + has_alpha:
        raise PictureError(
            f"{path}: holds {planes // colours if planes % colours == 0 else planes} frames or "
            "channels; save the one you want, or an RGB composite, as a picture of its own"
        )
    if page.bitspersample < 8 or not (is_grey or page.photometric == PHOTOMETRIC.RGB):
        return None
    values = series.asarray()
    values = np.moveaxis(values, series.axes.find("S"), -1) if planes > 1 else values
    return values.reshape(height, width, -1)


def _read_tiff(file: "TiffFile", path: Path) -> np.ndarray | None:
    if (values := _tiff_values(file, path)) is None:
        return None
    page = file.pages.first
    no_data = page.nodata if "GDAL_NODATA" in page.tags else None
    pixels = as_rgb(upright(values, _tiff_orientation(file)), no_data)
    return 255 - pixels if page.photometric == 0 else pixels


def read_raw(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """The values as they are stored, of any width; and the (n, 3) palette, if they index one."""
    with _open_tiff(path) as file:
        if file and (values := _tiff_values(file, path)) is not None:
            return values, None
    with open_image(path, any_frames=bool(file)) as image:
        palette = image.getpalette() if image.mode in ("P", "PA") else None
        values = np.atleast_3d(np.asarray(image))
    return values, np.reshape(palette, (-1, 3)) if palette else None


def as_rgb(pixels: np.ndarray, no_data: float | None = None) -> np.ndarray:
    """Grey or RGB values of any depth, with or without alpha, as 8-bit RGB."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or not pixels.size:
        raise PictureError(f"an array of shape {pixels.shape} is not a grey, RGB or RGBA picture")
    has_alpha = pixels.shape[2] in (2, 4)
    colour = pixels[..., :-1] if has_alpha else pixels
    colour = colour if colour.dtype == np.uint8 else to_eight_bits(colour, no_data)
    colour = np.ascontiguousarray(colour) if colour.shape[2] == 3 else colour.repeat(3, axis=2)
    if not has_alpha:
        return colour
    alpha = pixels[..., -1]
    if alpha.dtype != np.uint8:
        alpha = (np.nan_to_num(alpha) * np.float32(255 / (np.nanmax(alpha) or 1))).round()
    white = Image.new("RGB", colour.shape[1::-1], "white")
    white.paste(Image.fromarray(colour), mask=Image.fromarray(alpha.astype(np.uint8)))
    return np.asarray(white)


def reduced(picture: np.ndarray, longest_side: int) -> np.ndarray:
    """The picture itself if it fits, or else a smaller copy."""
    height, width = picture.shape[:2]
    scale = longest_side / max(height, width)
    if scale >= 1:
        return picture
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    image = Image.fromarray(picture).resize(size, Image.Resampling.BICUBIC, reducing_gap=2.0)
    return np.asarray(image)


def halved(picture: np.ndarray) -> np.ndarray:
    """The mean of each 2×2 block."""
    height, width = picture.shape[:2]
    half = np.empty(((height + 1) // 2, (width + 1) // 2, 3), np.uint8)
    for rows in row_strips(height, width):
        half[rows.start // 2 : (rows.stop + 1) // 2] = Image.fromarray(picture[rows]).reduce(2)
    return half


def fingerprint(picture: np.ndarray) -> int:
    """Identifies a picture by its pixels, and reveals nothing of them."""
    return int.from_bytes(hashlib.sha256(np.ascontiguousarray(picture).data).digest()[:8])


def read_thumbnail(path: Path, side: int) -> np.ndarray:
    return reduced(_read(path, None, side), side)


def read_preview(path: Path) -> tuple[np.ndarray, tuple[int, int]] | None:
    """A large JPEG at 1/2, 1/4 or 1/8 size, which decodes much sooner, and its full shape."""
    if path.suffix.lower() not in (".jpg", ".jpeg"):
        return None
    height, width = shape = picture_shape(path)
    if height * width < _PREVIEWED_PIXELS:
        return None
    return _read(path, None, max(_PREVIEW_SIDE * min(shape) // max(shape), 1)), shape
