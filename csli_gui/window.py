"""The main window. It only assembles the parts."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMargins, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import (
    QDockWidget,
    QMainWindow,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from csli.sources import SourceChoice
from csli_gui.actions import Actions
from csli_gui.dialogs import Dialogs
from csli_gui.focus import Focus, Stage
from csli_gui.icons import transport_icons
from csli_gui.panels.activity import Activity
from csli_gui.panels.counts import Counts
from csli_gui.panels.experiment import Experiment
from csli_gui.panels.notice import Notice
from csli_gui.panels.objects import ObjectList
from csli_gui.panels.pictures import PictureList
from csli_gui.panels.plot_tabs import PlotTabs
from csli_gui.panels.proposals import ProposalPanel
from csli_gui.panels.timeline import Timeline
from csli_gui.panels.welcome import Welcome
from csli_gui.panels.why import Why
from csli_gui.session import Session
from csli_gui.stage_view import StageView

if TYPE_CHECKING:
    from csli.inference.terms import Term

_TRANSPORT = ("restart", "back", "play", "forward", "to_end")
_TOOLBAR = (
    ("previous", "next"),
    ("proposals", "superpixels", "theta", "result", "errors"),
    ("side_by_side", "change", "fit"),
    ("pin", "debugger"),
)
_FRAME = QMargins(4, 32, 4, 4)
Area = Qt.DockWidgetArea


class Window(QMainWindow):
    def __init__(self, source: SourceChoice, terms: Sequence[Term] = ()) -> None:
        super().__init__()
        self.setWindowTitle("CSLI")
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(resources.files("csli_assets") / "icon.svg")))
        session = self.session = Session(self, source, terms)
        focus = self.focus = Focus(self)
        self.dialogs, self.notice = Dialogs(self, session), Notice()
        self.proposals, self.plots = ProposalPanel(session, focus), PlotTabs(session, focus)
        self.view, self.workspace = StageView(session, focus), QWidget()
        self.pictures, self.counts = PictureList(session), Counts(session)
        self.objects, self.why = ObjectList(session, focus), Why(session, focus)
        self.activity = Activity(session)
        self.commands = Actions(self)
        self.timeline = Timeline(session.playback, [self.commands[name] for name in _TRANSPORT])
        buttons = [self.commands[f"{name}_settings"] for name in ("reset", "load", "save")]
        self.experiment = Experiment(session, buttons)
        self._icons = transport_icons(self.palette().text().color())
        self._assemble()
        self._connect()
        self._memory = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "csli", "window", self
        )
        self.restoreGeometry(self._memory.value("geometry", b""))  # type: ignore[arg-type]
        self.restoreState(self._memory.value("layout", b""))  # type: ignore[arg-type]
        self._refresh()

    def _assemble(self) -> None:
        self._pages = QStackedWidget()
        self._pages.addWidget(Welcome([self.commands[n] for n in ("open", "open_folder", "demo")]))
        self._pages.addWidget(_column(self.workspace, self.view, self.timeline, stretched=0))
        self.setCentralWidget(_column(QWidget(), self.notice, self._pages, stretched=1))
        self.statusBar().addWidget(self.activity, 1)
        toolbar = self.addToolBar("Stages")
        toolbar.setObjectName("Stages")
        toolbar.setMovable(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        for group in _TOOLBAR:
            toolbar.addActions([self.commands[name] for name in group])
            toolbar.addSeparator()
        for name in _TRANSPORT:
            self.commands[name].setIcon(self._icons[name])

        counts = QScrollArea(widgetResizable=True)
        counts.setWidget(self.counts)
        self.side = QTabWidget(documentMode=True)
        self.side.addTab(
            _split(Qt.Orientation.Vertical, (counts, 3), (self.objects, 3), (self.why, 4)),
            "Objects",
        )
        self.side.addTab(self.experiment, "Experiment")
        below = _split(Qt.Orientation.Horizontal, (self.proposals, 3), (self.plots, 2))
        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        left = self._dock("Pictures", self.pictures, Area.LeftDockWidgetArea)
        right = self._dock("Objects", self.side, Area.RightDockWidgetArea)
        self.debugger = self._dock("Debugger", below, Area.BottomDockWidgetArea)
        room = self.screen().availableSize().shrunkBy(_FRAME)
        self.resize(room.boundedTo(QSize(1440, 900)))
        self.resizeDocks([left, right], [170, 270], Qt.Orientation.Horizontal)
        self.resizeDocks([self.debugger], [230], Qt.Orientation.Vertical)
        self.debugger.hide()

    def _dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setTitleBarWidget(QWidget())
        dock.setWidget(content)
        self.addDockWidget(area, dock)
        return dock

    def _connect(self) -> None:
        session, playback = self.session, self.session.playback
        session.bridge.failed.connect(self.notice.say)
        session.entries_changed.connect(self._opened)
        session.picture_changed.connect(self._picture_changed)
        session.source_changed.connect(self.notice.hide)
        playback.finished.connect(lambda: self.notice.say(self._shortfalls()))
        playback.restarted.connect(lambda: self.focus.set(object=None))
        for signal in (playback.changed, session.experiment_changed, self.focus.changed):
            signal.connect(self._refresh)

    def _shortfalls(self) -> str:
        messages = self.session.playback.reel.run.steps[-1].shortfalls()
        return f"The proposals ran out: {'; '.join(messages)}." if messages else ""

    def _opened(self) -> None:
        self.setWindowTitle(f"{self.session.title} — CSLI")
        self._pages.setCurrentIndex(1)
        self.view.canvas.setFocus()

    def _picture_changed(self) -> None:
        self.notice.hide()
        self.focus.clear()
        if self.focus.stage is Stage.ERRORS and self.session.backdrop and not self.session.truth:
            self.focus.set(stage=Stage.RESULT)
        self._refresh()

    def _refresh(self) -> None:
        self.commands.refresh()
        is_paused = self.session.playback.mode == "paused"
        self.commands["play"].setIcon(self._icons["play" if is_paused else "pause"])

    def toggle_debugger(self) -> None:
        self.debugger.setVisible(self.debugger.isHidden())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.session.open(
            Path(next(u for u in event.mimeData().urls() if u.isLocalFile()).toLocalFile())
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        self._memory.setValue("geometry", self.saveGeometry())
        self._memory.setValue("layout", self.saveState())
        self.hide()
        self.session.close()


def _column(holder: QWidget, *widgets: QWidget, stretched: int) -> QWidget:
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for place, widget in enumerate(widgets):
        layout.addWidget(widget, int(place == stretched))
    return holder


def _split(orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation)
    for widget, _ in parts:
        splitter.addWidget(widget)
    splitter.setSizes([1000 * share for _, share in parts])
    return splitter
