"""The step player's icons, drawn in the theme's ink."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap


def _bar(left: float) -> list[tuple[float, float]]:
    return [(left, 3), (left + 2.5, 3), (left + 2.5, 13), (left, 13)]


def _arrow(base: float, tip: float) -> list[tuple[float, float]]:
    return [(base, 3), (tip, 8), (base, 13)]


_SHAPES = {
    "restart": [_bar(0.5), _arrow(9, 3), _arrow(15, 9)],
    "back": [_arrow(9, 2), _bar(11)],
    "play": [_arrow(4, 14)],
    "pause": [_bar(4), _bar(9.5)],
    "forward": [_bar(2.5), _arrow(7, 14)],
    "to_end": [_arrow(1, 7), _arrow(7, 13), _bar(13)],
}


def player_icons(ink: QColor) -> dict[str, QIcon]:
    icons = {}
    for name, shapes in _SHAPES.items():
        pixmap = QPixmap(64, 64)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(ink)
            for shape in shapes:
                painter.drawPolygon([QPointF(4 * x, 4 * y) for x, y in shape])
        icons[name] = QIcon(pixmap)
    return icons
