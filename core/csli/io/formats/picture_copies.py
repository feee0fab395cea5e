"""Copies of pictures that show any trainer what the user saw, and say nothing of who or where."""

import re
import struct
from collections import Counter
from pathlib import Path

from PIL import Image

from csli.data.pictures import read_header, read_picture
from csli.utils.errors import PictureError

_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_END, _COMMENT, _APPLICATION = 0xD9, 0xFE, range(0xE0, 0xF0)
# These say how to decode and show the colours.
_NEEDED_SEGMENTS = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
_NEEDED_CHUNKS = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"pHYs"}
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


def copy_picture(source: Path, folder: Path, stem: str, jpeg: bool, notes: Counter[str]) -> str:
    """Write an upright 8-bit JPEG or PNG with no metadata, and return its name.

    Pixels are encoded again only if they must be. With `jpeg`, every copy is one.
    """
    try:
        content = source.read_bytes()
    except OSError as error:
        raise PictureError(f"{source}: {error.strerror}") from error
    is_jpeg = content.startswith(b"\xff\xd8")
    path = folder / f"{stem}.{'jpg' if is_jpeg or jpeg else 'png'}"
    if (is_plain := read_header(source).is_plain) and (is_jpeg or not jpeg):
        if bare := _bare_jpeg(content) if is_jpeg else _bare_png(content):
            path.write_bytes(bare)
            return path.name
    elif is_jpeg or jpeg:
        notes["pictures were compressed again, as upright JPEG files"] += 1
    elif not content.startswith(_PNG_SIGNATURE) or not is_plain:
        notes["pictures were written as they are shown, as upright 8-bit PNG files"] += 1
    pixels = read_picture(source, content)
    image = Image.fromarray(pixels[..., 0] if (pixels == pixels[..., :1]).all() else pixels)
    if is_jpeg or jpeg:
        image.save(path, quality=95 if is_jpeg else 100, subsampling=0)
    else:
        image.save(path, compress_level=3)
    return path.name


def _bare_jpeg(content: bytes) -> bytes | None:
    """Without tags, comments, and the previews or video that cameras append. None if cut short."""
    kept, position = [content[:2]], 2
    is_scan = False
    while found := _JPEG_MARKER.search(content, position):
        start, marker = found.start(), found[0][1]
        kept += [content[position:start]] * is_scan
        if marker == _END:
            return b"".join([*kept, found[0]])
        position = start + 2 + int.from_bytes(content[start + 2 : start + 4])
        is_needed = marker in _NEEDED_SEGMENTS and content.startswith(
            _NEEDED_SEGMENTS[marker], start + 4
        )
        if is_needed or not (marker in _APPLICATION or marker == _COMMENT):
            kept.append(content[start:position])
        is_scan = marker == 0xDA
    return None


def _bare_png(content: bytes) -> bytes | None:
    """Without text and tags. None if it is cut short, or if a tag might turn it."""
    kept, position = [_PNG_SIGNATURE], len(_PNG_SIGNATURE)
    while position + 12 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, position)
        chunk, position = content[position : position + 12 + length], position + 12 + length
        if kind in _NEEDED_CHUNKS:
            kept.append(chunk)
        elif kind == b"eXIf" or re.search(rb"Raw profile type|XML:com.adobe.xmp", chunk[:40]):
            return None
        if kind == b"IEND":
            return b"".join(kept)
    return None
