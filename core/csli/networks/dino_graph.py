"""DINOv2-S as an ONNX graph, for pictures whose sides are multiples of 14."""

from collections.abc import Mapping

import numpy as np

from csli.networks.graph import Graph

_PATCH, _WIDTH, _HEADS, _LAYERS, _TRAINED_GRID = 14, 384, 6, 12, 37


def build(weights: Mapping[str, np.ndarray]) -> bytes:
    """`pixels` (1, 3, H, W) to `tokens` (1, 1 + patches, 384), the class token first."""
    g = Graph(weights)
    x = _embed(g, g.input("pixels", [1, 3, "height", "width"]))
    for layer in range(_LAYERS):
        x = _block(g, x, f"encoder.layer.{layer}")
    return g.serialise(tokens=g.norm(x, "layernorm"))


def _embed(g: Graph, pixels: str) -> str:
    projection = g.parameters("embeddings.patch_embeddings.projection")
    patches = g.op("Conv", pixels, *projection, strides=[_PATCH, _PATCH])
    positions = g.weights["embeddings.position_embeddings"]
    grid = positions[:, 1:].reshape(1, _TRAINED_GRID, _TRAINED_GRID, _WIDTH).transpose(0, 3, 1, 2)
    patches = g.add(patches, g.bicubic(grid, g.op("Shape", patches)))
    patches = g.transpose(g.reshape(patches, 1, _WIDTH, -1), 0, 2, 1)
    return g.op("Concat", g.weights["embeddings.cls_token"] + positions[:, :1], patches, axis=1)


def _block(g: Graph, x: str, name: str) -> str:
    normed = g.norm(x, f"{name}.norm1")
    query, key, value = (
        g.linear(normed, f"{name}.attention.attention.{part}") for part in ("query", "key", "value")
    )
    attended = g.attention(query, key, value, _HEADS)
    x = g.add(x, _scaled(g, attended, f"{name}.attention.output.dense", f"{name}.layer_scale1"))
    hidden = g.gelu(g.linear(g.norm(x, f"{name}.norm2"), f"{name}.mlp.fc1"))
    return g.add(x, _scaled(g, hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2"))


def _scaled(g: Graph, x: str, layer: str, layer_scale: str) -> str:
    """A linear layer with the layer scale that follows it folded in."""
    weight, bias = g.parameters(layer)
    scale = g.weights[f"{layer_scale}.lambda1"]
    return g.affine(x, weight * scale[:, None], bias * scale)
