"""A mask as a row of the database: top, left, height, width and its compressed bits."""

import zlib

import numpy as np

from csli.data.masks import Mask, Shape


def mask_row(mask: Mask) -> tuple[int, int, int, int, bytes]:
    height, width = mask.crop.shape
    return mask.top, mask.left, height, width, zlib.compress(np.packbits(mask.crop).data, 1)


def row_mask(shape: Shape, top: int, left: int, height: int, width: int, bits: bytes) -> Mask:
    unpacked = np.unpackbits(np.frombuffer(zlib.decompress(bits), np.uint8), count=height * width)
    return Mask(unpacked.view(bool).reshape(height, width), top, left, shape)
