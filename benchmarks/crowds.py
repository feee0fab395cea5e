"""The time for pictures of 300 and 3,000 nuclei.

python benchmarks/crowds.py NUCLEI_FOLDER MODEL [SPLIT]

The pictures repeat the split's picture that has most objects. The peer is one pass of DINOv2.
"""

import sys
import time

import numpy as np

import csli
from table import print_row


def timed(work, picture):
    start = time.perf_counter()
    result = work(picture)
    return time.perf_counter() - start, result


def repeated(picture, factor):
    """The picture, repeated to cover `factor` times its area."""
    height, width = np.multiply(picture.shape[:2], factor**0.5).astype(int)
    copies = int(factor**0.5) + 1
    return np.tile(picture, (copies, copies, 1))[:height, :width]


def main(folder, model, split="val"):
    samples = csli.read_dataset(folder).split(split).samples
    picture, _ = max(samples, key=lambda sample: len(sample.annotation().objects)).load()
    pipeline = csli.Pipeline(model)
    # Missed objects cost no time, so only those that are found count.
    in_one = len(pipeline.segment(picture))
    peer = min(timed(pipeline.networks.load()[0].describe, picture)[0] for _ in range(3))
    few, many = (repeated(picture, count / in_one) for count in (300, 3000))
    for pixels in (few, many):
        seconds, found = timed(pipeline.segment, pixels)
        title = f"{len(found):,} objects found in {pixels[..., 0].size / 1e6:.1f} MP"
        print_row(title, seconds, "one DINOv2-S pass", peer)


if __name__ == "__main__":
    main(*sys.argv[1:])
