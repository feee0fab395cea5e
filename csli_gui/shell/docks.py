"""Where features put their widgets, and the keyboard's way around them."""

from PySide6.QtCore import QMargins, QSize, Qt
from PySide6.QtWidgets import (
    QDockWidget,
    QMainWindow,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from csli_gui.shell.picture_view import PictureView
from csli_gui.widgets import FLUSH, Notice, column

_FRAME = QMargins(4, 32, 4, 4)
Area = Qt.DockWidgetArea
_FOCUS_ORDER = (Area.RightDockWidgetArea, Area.BottomDockWidgetArea, Area.LeftDockWidgetArea)


class Docks:
    def __init__(self, window: QMainWindow, picture: PictureView, notice: Notice) -> None:
        self._window, self._notice = window, notice
        window.resize(window.screen().availableSize().shrunkBy(_FRAME).boundedTo(QSize(1440, 900)))
        window.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        # Saved layouts know the bars and the docks by these names.
        self.main_bar = window.addToolBar("Stages")
        window.addToolBarBreak()
        self.tool_bar = window.addToolBar("Tools")
        for bar in (self.main_bar, self.tool_bar):
            bar.setObjectName(bar.windowTitle())
            bar.setMovable(False)
        self.workspace, self._page, self._pages = QWidget(), QWidget(), QStackedWidget()
        self.below_picture = column(self.workspace, (picture, 1), margins=FLUSH, gap=0)
        self.above_picture = column(self._page, (self.workspace, 1), margins=FLUSH, gap=0)
        self._pages.addWidget(self._page)
        window.setCentralWidget(QWidget())
        column(window.centralWidget(), notice, (self._pages, 1), margins=FLUSH, gap=0)
        self._entrances: dict[QWidget, QWidget] = {picture: picture.canvas, notice: notice}
        self._ranks: dict[QWidget, int] = {}
        self.side = QTabWidget(documentMode=True, usesScrollButtons=False)
        self._objects, self._shares = QSplitter(Qt.Orientation.Vertical), list[int]()
        self.side.addTab(self._objects, "Objects")
        self.add("Objects", self.side, Area.RightDockWidgetArea, 270, self.side.tabBar())

    def add(
        self, title: str, content: QWidget, area: Area, size: int, entrance: QWidget
    ) -> QDockWidget:
        """`entrance` gets the focus when the keyboard comes to the dock."""
        dock = QDockWidget(title, self._window)
        dock.setObjectName(title)
        dock.setTitleBarWidget(QWidget())
        dock.setWidget(content)
        self._window.addDockWidget(area, dock)
        is_below = area == Area.BottomDockWidgetArea
        direction = Qt.Orientation.Vertical if is_below else Qt.Orientation.Horizontal
        self._window.resizeDocks([dock], [size], direction)
        self._entrances[dock], self._ranks[dock] = entrance, _FOCUS_ORDER.index(area)
        return dock

    def add_to_objects(self, widget: QWidget, share: int) -> None:
        """Beneath what the Objects tab has so far."""
        self._objects.addWidget(widget)
        self._shares.append(1000 * share)
        self._objects.setSizes(self._shares)

    def show_instead(self, page: QWidget | None) -> None:
        """In place of the picture."""
        if page and self._pages.indexOf(page) < 0:
            self._pages.addWidget(page)
            self._entrances = {page: page, **self._entrances}
        self._pages.setCurrentWidget(page or self._page)

    def focus_next_panel(self) -> None:
        """Tab is taken by the objects, so the keyboard needs another way off the picture."""
        self._entrances[self._notice] = next(iter(self._notice.buttons.values()), self._notice)
        shown = (panel for panel in self._entrances if panel.isVisible())
        panels = sorted(shown, key=lambda panel: self._ranks.get(panel, -1))
        focused = self._window.focusWidget()
        here = next((n for n, p in enumerate(panels) if focused and p.isAncestorOf(focused)), -1)
        self._entrances[panels[(here + 1) % len(panels)]].setFocus(Qt.FocusReason.TabFocusReason)
