"""ResNet-50, the detector's backbone, in 32 bits or wholly in 8.

In 8 bits each channel has a step of its own, which follows from its batch norm's mean and
deviation, so no calibration pictures are needed (Nagel et al., "Data-free quantization", 2019).
"""

from typing import NamedTuple

import numpy as np

from csli.networks.graph import Graph, round_weights

_BLOCKS = (3, 4, 6, 3)
_DEVIATIONS = 14
"""How far from its mean a channel's values reach before they are clipped."""
_ZERO, _MIDDLE = np.array(0, np.uint8), np.array(128, np.uint8)


class _Map(NamedTuple):
    tensor: str
    steps: np.ndarray | None = None
    """What a unit of each channel is worth, if the tensor has 8 bits."""


def resnet(g: Graph, pixels: str, prefix: str) -> str:
    """(1, 3, H, W) to (1, 2048, H/32, W/32)."""
    stem = _convolve(g, _Map(pixels), f"{prefix}.conv1", f"{prefix}.bn1", 2)
    x = _Map(g.op("MaxPool", stem.tensor, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4))
    if g.rounded:
        steps = _steps(g, f"{prefix}.bn1")
        x = _Map(g.op("QuantizeLinear", x.tensor, steps, np.zeros(len(steps), np.uint8)), steps)
    for stage, count in enumerate(_BLOCKS, 1):
        names = [f"{prefix}.layer{stage}.{block}" for block in range(count)]
        summed = _steps(g, f"{names[0]}.downsample.1", *(f"{name}.bn3" for name in names))
        for name in names:
            stride = 2 if stage > 1 and name == names[0] else 1
            x = _bottleneck(g, x, name, stride, summed)
    if x.steps is None:
        return x.tensor
    return g.op("Mul", g.op("DequantizeLinear", x.tensor, 1.0, _ZERO), x.steps[:, None, None])


def _bottleneck(g: Graph, x: _Map, name: str, stride: int, summed: np.ndarray) -> _Map:
    y = _convolve(g, x, f"{name}.conv1", f"{name}.bn1")
    y = _convolve(g, y, f"{name}.conv2", f"{name}.bn2", stride)
    y = _convolve(g, y, f"{name}.conv3", f"{name}.bn3", summed=summed)
    zero = _ZERO
    if name.endswith(".0"):
        x = _convolve(g, x, f"{name}.downsample.0", f"{name}.downsample.1", stride, summed)
        zero = _MIDDLE
    if x.steps is None:
        return _Map(g.op("Relu", g.add(x.tensor, y.tensor)))
    # The sum has no sign, so rounding it is the ReLU.
    terms = (x.tensor, 1.0, zero, y.tensor, 1.0, _MIDDLE)
    return _Map(g.op("QLinearAdd", *terms, 1.0, _ZERO, domain="com.microsoft"), summed)


def _convolve(
    g: Graph, x: _Map, layer: str, norm: str, stride: int = 1, summed: np.ndarray | None = None
) -> _Map:
    """With its batch norm, and then a ReLU, unless it is to be `summed` in those steps."""
    gain, shift = g.parameters(norm)
    gain = gain / np.sqrt(g.weights[f"{norm}.running_var"] + 1e-5)
    weight = g.weights[f"{layer}.weight"] * gain[:, None, None, None]
    bias = shift - g.weights[f"{norm}.running_mean"] * gain
    layout = {"strides": [stride] * 2, "pads": [weight.shape[-1] // 2] * 4}
    if x.steps is None:
        y = g.op("Conv", x.tensor, weight, bias, **layout)
        return _Map(g.op("Relu", y) if summed is None else y)
    steps, zero = (_steps(g, norm), _ZERO) if summed is None else (summed, _MIDDLE)
    # onnxruntime sums over channels innermost.
    kernel = (weight * x.steps[:, None, None]).transpose(2, 3, 1, 0)
    whole, unit = round_weights(kernel.reshape(-1, len(weight)))
    # A dead channel's bias must still fit 32 bits.
    unit = np.maximum(unit, np.abs(bias) / 2**30)
    whole = whole.reshape(kernel.shape).transpose(3, 2, 0, 1)
    weights = (whole, unit / steps, np.zeros(len(weight), np.int8))
    offsets = np.round(bias / unit).astype(np.int32)
    y = g.op("QLinearConv", x.tensor, 1.0, _ZERO, *weights, 1.0, zero, offsets, **layout)
    return _Map(y, steps)


def _steps(g: Graph, *norms: str) -> np.ndarray:
    """For the sum of these norms' outputs."""
    gains, shifts = np.array([g.parameters(norm) for norm in norms]).transpose(1, 0, 2)
    reach = shifts.clip(0).sum(axis=0) + _DEVIATIONS * np.linalg.norm(gains, axis=0)
    return np.maximum(reach, reach.mean() / 2) / 255
