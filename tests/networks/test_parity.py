"""The ONNX graphs against transformers. Opt in with `pytest -m parity`."""

import numpy as np
import pytest
from skimage import data

from csli.data.class_names import EVERYDAY
from csli.networks.detr import Detr
from csli.networks.dino import PATCH, Dino
from csli.networks.runtime import normalised_pixels
from csli.networks.sam import Sam
from csli.networks.weights import DETR, DINO, SAM

# The reference libraries' own deprecation warnings are not ours to fix.
pytestmark = [pytest.mark.parity, pytest.mark.filterwarnings("default")]


@pytest.mark.parametrize("picture", [data.chelsea(), data.astronaut()[:, :200]])
def test_dino_matches_transformers(picture):
    import torch
    from transformers import Dinov2Model

    tokens = Dino(exact=True).describe(picture)
    rows, columns = tokens.shape[:2]
    pixels = torch.from_numpy(normalised_pixels(picture, rows * PATCH, columns * PATCH))
    reference = Dinov2Model.from_pretrained(DINO.repository, revision=DINO.revision)
    with torch.no_grad():
        expected = reference(pixels).last_hidden_state[0, 1:]
    np.testing.assert_allclose(tokens.reshape(-1, 384), expected, atol=2e-3)


@pytest.mark.parametrize("size", [512, 1024])
def test_sam_matches_transformers(size):
    import torch
    from transformers import Sam2Config, Sam2Model

    config = Sam2Config.from_pretrained(SAM.repository, revision=SAM.revision)
    config.prompt_encoder_config.image_size = size
    config.vision_config.backbone_feature_sizes = [[size // n] * 2 for n in (4, 8, 16)]
    reference = Sam2Model.from_pretrained(SAM.repository, revision=SAM.revision, config=config)
    picture = data.astronaut()
    pixels = torch.from_numpy(normalised_pixels(picture, size, size))
    random = np.random.default_rng(0)
    points = random.random((5, 2))
    boxes = np.hstack([points / 2, points / 2 + 0.4])

    def in_pixels(fractions):
        return torch.tensor(fractions[None] * size - 0.5, dtype=torch.float32)

    sam = Sam(size, exact=True)
    embedding = sam.embed(picture)
    with torch.no_grad():
        by_points = reference(pixels, input_points=in_pixels(points[:, None]))
        by_boxes = reference(pixels, input_boxes=in_pixels(boxes))
    for ours, theirs in [
        (sam.from_points(embedding, points), by_points),
        (sam.from_boxes(embedding, boxes), by_boxes),
    ]:
        np.testing.assert_allclose(ours.logits, theirs.pred_masks[0], atol=2e-3)
        np.testing.assert_allclose(ours.quality, theirs.iou_scores[0], atol=1e-4)

    logits = sam.from_boxes(embedding, boxes).logits[0, 0].clip(-32, 32)
    with torch.no_grad():
        mask, point = torch.from_numpy(logits)[None, None], in_pixels(points[:1, None])
        theirs = reference(pixels, input_points=point, input_masks=mask)
    ours = sam.from_points(sam.reminded(embedding, logits), points[:1])
    np.testing.assert_allclose(ours.logits, theirs.pred_masks[0], atol=2e-3)


def test_detr_matches_transformers():
    import torch
    from transformers import DetrForObjectDetection

    reference = DetrForObjectDetection.from_pretrained(DETR.repository, revision=DETR.revision)
    with torch.no_grad():
        theirs = reference(torch.from_numpy(normalised_pixels(data.coffee(), 14 * 32, 21 * 32)))
    boxes, chances = Detr(exact=True).detect(data.coffee(), 300)
    middles, sides = np.hsplit(theirs.pred_boxes[0].numpy(), 2)
    corners = np.hstack([middles - sides / 2, middles + sides / 2]).clip(0, 1)
    np.testing.assert_allclose(boxes, corners, atol=2e-3)
    cup = theirs.logits[0].softmax(-1)[:, reference.config.label2id["cup"]]
    np.testing.assert_allclose(chances[:, EVERYDAY.index("cup")], cup, atol=2e-3)
