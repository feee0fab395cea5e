"""DETR with a ResNet-50 as an ONNX graph, for pictures of any size."""

from collections.abc import Mapping

import numpy as np

from csli.networks.graph import Graph, Value
from csli.networks.resnet_graph import resnet

_WIDTH, _HEADS, _LAYERS = 256, 8, 6
_EPSILON = 1e-5


def build(weights: Mapping[str, np.ndarray], rounded: bool) -> bytes:
    """`pixels` (1, 3, H, W) and the `positions` (1, cells, 256) of their 32 px cells, to `chances`
    (1, 100, 92), no object last, and `boxes` (1, 100, 4) as middles and sides.
    """
    g = Graph(weights, rounded)
    pixels = g.input("pixels", [1, 3, "height", "width"])
    positions = g.input("positions", [1, "cells", _WIDTH])
    cells = g.transpose(resnet(g, pixels, "model.backbone.conv_encoder.model"), 0, 2, 3, 1)
    memory = g.linear(g.reshape(cells, 1, -1, 2048), "model.input_projection")
    for layer in range(_LAYERS):
        name = f"model.encoder.layers.{layer}"
        memory = _attend(g, f"{name}.self_attn", memory, positions, memory, positions)
        memory = _feed_forward(g, name, memory)
    # Rounding would move the boxes more here, and save less time.
    g.rounded = False
    queries = weights["model.query_position_embeddings.weight"][None]
    x: Value = np.zeros_like(queries)
    for layer in range(_LAYERS):
        name = f"model.decoder.layers.{layer}"
        x = _attend(g, f"{name}.self_attn", x, queries, x, queries)
        x = _attend(g, f"{name}.encoder_attn", x, queries, memory, positions)
        x = _feed_forward(g, name, x)
    boxes = found = g.norm(x, "model.decoder.layernorm", _EPSILON)
    for layer in range(3):
        boxes = g.linear(boxes, f"bbox_predictor.layers.{layer}")
        boxes = g.op("Relu" if layer < 2 else "Sigmoid", boxes)
    logits = g.linear(found, "class_labels_classifier")
    return g.serialise(chances=g.op("Softmax", logits), boxes=boxes)


def _attend(g: Graph, name: str, x: Value, places: Value, seen: Value, seen_places: Value) -> str:
    query = g.linear(g.add(x, places), f"{name}.q_proj")
    key = g.linear(g.add(seen, seen_places), f"{name}.k_proj")
    attended = g.attention(query, key, g.linear(seen, f"{name}.v_proj"), _HEADS)
    x = g.add(x, g.linear(attended, f"{name}.out_proj"))
    return g.norm(x, f"{name}_layer_norm", _EPSILON)


def _feed_forward(g: Graph, name: str, x: str) -> str:
    hidden = g.op("Relu", g.linear(x, f"{name}.fc1"))
    return g.norm(g.add(x, g.linear(hidden, f"{name}.fc2")), f"{name}.final_layer_norm", _EPSILON)
