"""What rounding the networks to 8 bits costs and saves: python benchmarks/rounding.py VOC"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from csli.data.pictures import read_picture
from csli.learning.class_head import predict_class_map
from csli.learning.model import Model
from csli.learning.tokens import unit_tokens
from csli.networks.dino import Dino
from csli.networks.sam import Sam


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first & second).sum((-2, -1)) / np.maximum((first | second).sum((-2, -1)), 1)


def true_masks(path: Path, side: int) -> np.ndarray:
    numbers = np.array(Image.open(path).resize((side, side), Image.Resampling.NEAREST))
    return np.array([numbers == n for n in np.unique(numbers) if 0 < n < 255])


def box_around(mask: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / len(mask)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voc", type=Path)
    parser.add_argument("--limit", type=int, default=30)
    options = parser.parse_args()
    names = (options.voc / "ImageSets/Segmentation/train.txt").read_text().split()
    networks = {exact: (Dino(exact=exact), Sam(exact=exact)) for exact in (True, False)}
    head = Model.load(None).components[0].heads.class_head
    found = defaultdict(list)
    for name in names[:: len(names) // options.limit][: options.limit]:
        picture = read_picture(options.voc / f"JPEGImages/{name}.jpg")
        truth = true_masks(options.voc / f"SegmentationObject/{name}.png", 128)
        boxes = np.array([box_around(mask) for mask in truth])
        results = []
        for exact, (dino, sam) in networks.items():
            kind = "float" if exact else "8 bits"
            start = time.process_time()
            tokens, embedding = dino.describe(picture), sam.embed(picture)
            found[f"CPU seconds for both encoders, {kind}"].append(time.process_time() - start)
            logits, quality = sam.from_boxes(embedding, boxes)
            best = logits[np.arange(len(boxes)), quality.argmax(axis=1)] > 0
            found[f"IoU of SAM's mask for a true box, {kind}"] += list(overlaps(best, truth))
            results.append((unit_tokens(tokens), predict_class_map(head, tokens), logits > 0))
        tokens, maps, masks = zip(*results, strict=True)
        found["Cosine between tokens"].append(np.mean(np.sum(tokens[0] * tokens[1], axis=1)))
        found["Patches of the same class"].append(np.mean(maps[0].argmax(0) == maps[1].argmax(0)))
        found["IoU between masks"] += list(overlaps(*masks).ravel())
    for title, values in found.items():
        print(f"| {title} | {np.mean(values):.3f} |")


if __name__ == "__main__":
    main()
