"""One view of the picture with its overlays, and how several share the canvas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QRegion

from csli.data.masks import Mask, Shape
from csli_gui.canvas.image_layer import array_image
from csli_gui.canvas.layers import Layer, Span
from csli_gui.canvas.viewport import Sampling, Viewport

_GAP = 6


@dataclass(frozen=True)
class Caption:
    text: str
    row: float
    column: float
    """In fractions of the picture."""
    colour: str


@dataclass(frozen=True, eq=False)
class Pane:
    layers: Sequence[Layer] = ()
    captions: Sequence[Caption] = ()
    title: str = ""
    grey: bool = False
    """Whether the picture loses its colours, so that the overlay's can be read."""
    key: int | None = None
    """The object or proposal that this pane is about."""


def caption_on(mask: Mask, text: str, colour: str) -> Caption:
    row, column = mask.middle if mask.area else (0, 0)
    return Caption(text, row / mask.shape[0], column / mask.shape[1], colour)


def grid(count: int, area: QSize, shape: Shape, header: int) -> list[QRect]:
    """The rectangles that show `count` pictures largest, each with room for a title above it."""

    def cell(columns: int) -> QSize:
        rows = math.ceil(count / columns)
        width = (area.width() - _GAP * (columns - 1)) // columns
        return QSize(max(width, 1), max((area.height() - _GAP * (rows - 1)) // rows - header, 1))

    def scale(columns: int) -> float:
        return min(cell(columns).width() / shape[1], cell(columns).height() / shape[0])

    columns = max(range(1, count + 1), key=scale)
    size = cell(columns)
    across, down = size.width() + _GAP, size.height() + header + _GAP
    return [
        QRect(QPoint(n % columns * across, n // columns * down + header), size)
        for n in range(count)
    ]


def draw_layers(
    painter: QPainter, layers: Sequence[Layer], sampling: Sampling, span: Span | None = None
) -> None:
    """The painter's units are the sampling's device pixels."""
    span = span or (slice(0, len(sampling.rows)), slice(0, len(sampling.columns)))
    for layer in layers:
        words, (rows, columns) = layer.render(sampling, span)
        if words.size:
            image = array_image(words, QImage.Format.Format_ARGB32_Premultiplied)
            painter.drawImage(columns.start, rows.start, image)


def draw_captions(painter: QPainter, captions: Sequence[Caption], view: Viewport) -> None:
    """Earlier captions win; one that would cover them is left out."""
    covered, metrics = QRegion(), painter.fontMetrics()
    for caption in captions:
        centre = view.to_pane(QPointF(caption.column * view.shape[1], caption.row * view.shape[0]))
        box = QRect(QPoint(), metrics.size(0, caption.text) + QSize(10, 2))
        box.moveCenter(centre.toPoint())
        if box.intersects(QRect(0, 0, view.width, view.height)) and not covered.intersects(box):
            covered += box
            draw_label(painter, QRectF(box), caption.text, QColor(caption.colour))


def draw_label(painter: QPainter, box: QRectF, text: str, outline: QColor) -> None:
    painter.setPen(outline)
    painter.setBrush(QColor(0, 0, 0, 185))
    painter.drawRoundedRect(box, 3, 3)
    painter.setPen(QColor("white"))
    flags = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
    painter.drawText(box.adjusted(5, 0, 0, 0), flags, text)
