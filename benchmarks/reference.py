"""Seconds that transformers takes for our two networks. speed.py runs this in the peer's Python.

python reference.py PROMPTS

With 0 prompts, only DINOv2 is timed.
"""

import statistics
import sys
import time

import torch
from transformers import Dinov2Model, Sam2Model

GRID, BATCH = 32, 32


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def dino():
    model = Dinov2Model.from_pretrained("facebook/dinov2-small")
    return statistics.median(seconds(model, torch.randn(1, 3, 392, 518)) for _ in range(9))


def sam_grid(prompts):
    """The encoder, and the whole grid at the pace of its first prompts. No masks are filtered."""
    model, pixels = (
        Sam2Model.from_pretrained("facebook/sam2.1-hiera-tiny"),
        torch.randn(1, 3, 1024, 1024),
    )
    embedding = model.get_image_embeddings(pixels)
    centres = (torch.arange(GRID) + 0.5) * 1024 / GRID
    points = torch.cartesian_prod(centres, centres)[:prompts, None]
    model(image_embeddings=embedding, input_points=points[None, :2])
    decoding = sum(
        seconds(model, image_embeddings=embedding, input_points=batch[None])
        for batch in points.split(BATCH)
    )
    return seconds(model.get_image_embeddings, pixels) + decoding * GRID**2 / len(points)


if __name__ == "__main__":
    with torch.inference_mode():
        print(dino(), *([sam_grid(prompts)] if (prompts := int(sys.argv[1])) else []))
