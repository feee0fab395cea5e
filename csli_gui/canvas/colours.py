"""Colours and ramps, packed for Qt."""

import numpy as np
from PySide6.QtGui import QColor, QIcon, QPixmap

SHARES = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
CHANGES = ("#2166ac", "#67a9cf", "#f7f7f7", "#ef8a62", "#b2182b")
INCLUDE, EXCLUDE, PENDING = "#00e0a0", "#ff5030", "#00e5ff"
WHITE = np.array([255, 255, 255])


def rgb(colours: list[str] | tuple[str, ...]) -> np.ndarray:
    """(n, 3) from `#rrggbb` names."""
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], float).reshape(-1, 3)


def ramp(stops: tuple[str, ...], values: np.ndarray) -> np.ndarray:
    """(n, 3) for values from 0 to 1."""
    places = np.linspace(0, 1, len(stops))
    return np.stack([np.interp(values, places, channel) for channel in rgb(stops).T], axis=1)


def packed(colours: np.ndarray, opacity: np.ndarray | float) -> np.ndarray:
    """Premultiplied ARGB words."""
    alpha = np.broadcast_to(opacity, colours.shape[:-1])[..., None]
    channels = np.concatenate([colours[..., ::-1] * alpha, 255 * alpha], axis=-1)
    return channels.round().astype(np.uint8).view(np.uint32)[..., 0]


def swatch(colour: str) -> QIcon:
    pixmap = QPixmap(12, 12)
    pixmap.fill(QColor(colour))
    return QIcon(pixmap)
