"""The main window. It only assembles the parts."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QMainWindow,
    QWidget,
)

from csli.engine.config import SourceChoice
from csli.utils.text import counted
from csli_gui.actions import Actions
from csli_gui.arrangement import Arrangement
from csli_gui.commands import commands
from csli_gui.dialogs import Dialogs
from csli_gui.faults import Faults
from csli_gui.focus import Focus, Stage
from csli_gui.front_ends import FrontEnds
from csli_gui.icons import transport_icons
from csli_gui.laboratory import Laboratory
from csli_gui.look_ahead import LookAhead
from csli_gui.outlining import Outlining
from csli_gui.panels.activity import Activity
from csli_gui.panels.classes import ClassPanel
from csli_gui.panels.counts import Counts
from csli_gui.panels.experiment import Experiment
from csli_gui.panels.hints import Hints
from csli_gui.panels.notice import Notice
from csli_gui.panels.objects import ObjectList
from csli_gui.panels.pictures import PictureList
from csli_gui.panels.plot_tabs import PlotTabs
from csli_gui.panels.proposals import ProposalPanel
from csli_gui.panels.recent import RecentMenu
from csli_gui.panels.timeline import Timeline
from csli_gui.panels.tool_options import DisplayButton, ToolOptions
from csli_gui.panels.why import Why
from csli_gui.picture_queue import PictureQueue
from csli_gui.proposer import Proposer
from csli_gui.questions import confirm
from csli_gui.regions.work import RegionWork
from csli_gui.session import Session
from csli_gui.stage_view import StageView
from csli_gui.teaching.panel import LearningPanel
from csli_gui.teaching.teaching import Teaching
from csli_gui.tools.toolbox import Toolbox
from csli_gui.transfer import Transfer
from csli_gui.transfer_dialogs import TransferDialogs
from csli_gui.transport import Transport
from csli_gui.troubles import Troubles

if TYPE_CHECKING:
    from csli.inference.terms import Term

_SHORTFALL = "The proposals ran out"
_TRANSPORT = ("restart", "back", "play", "forward", "to_end")
_LEARNING = ("find_rest", "sweep", "contact_sheet", "bad_labels", "save_model")


class Window(QMainWindow):
    def __init__(self, source: SourceChoice, terms: Sequence[Term] = ()) -> None:
        super().__init__()
        self.setWindowTitle("CSLI")
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(resources.files("csli_assets") / "icon.svg")))
        session = self.session = Session(self, source)
        self._memory = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "csli", "window", self
        )
        self.faults, self.hints = Faults(self, session.editor), Hints(session, self._memory)
        lab = self.laboratory = Laboratory(session, terms)
        focus = self.focus = Focus(self)
        self.outlining, self.regions = Outlining(session), RegionWork(session, focus)
        self.proposer, self.queue = Proposer(session, lab), PictureQueue(session)
        self.ahead = LookAhead(session, self.queue, self.proposer, self.outlining)
        self.transfer = Transfer(session)
        self.dialogs, self.notice = Dialogs(self, session, lab), Notice()
        self.transfer_dialogs = TransferDialogs(self, session, self.transfer, self.dialogs.ask_path)
        self.teaching = Teaching(self)
        self.front_ends = FrontEnds(self, session, self.notice, self.dialogs)
        Troubles(session, self.notice, self.dialogs, self.transfer)
        self.proposals, self.plots = (
            ProposalPanel(session, lab, focus),
            PlotTabs(session, lab, focus),
        )
        self.view, self.workspace = StageView(session, lab, focus, self.regions), QWidget()
        self.transport = Transport(lab, self.view.regions.steps, focus)
        self.toolbox = Toolbox(session, focus, self.view.sheet, self.outlining, self.regions)
        self.options = ToolOptions(session.editor, self.toolbox, self.view.canvas)
        self.display = DisplayButton(self.view.sheet)
        self.pictures, self.counts = PictureList(session, self.queue), Counts(session, lab)
        self.objects, self.classes = (
            ObjectList(session, lab, focus, self.view),
            ClassPanel(session.editor),
        )
        self.why = Why(session, lab.playback, focus, self.view)
        self.activity = Activity(session, lab.playback, self.cancel)
        self.commands = Actions(self, commands(self), [self.view.canvas, self.objects])
        self.timeline = Timeline(self.transport, self.commands.of(*_TRANSPORT))
        self.experiment = Experiment(
            session, lab, self.commands.of("apply", "reset", "load_settings", "save_settings")
        )
        self.learning = LearningPanel(
            session, self.teaching.teacher, self.ahead, self.commands.of(*_LEARNING)
        )
        self._draw_icons()
        self.arrangement = Arrangement(self)
        self.side, self.debugger = self.arrangement.side, self.arrangement.debugger
        self._connect()
        self.recent = RecentMenu(session.library, self._memory, self)
        self.commands.menus["File"].insertMenu(self.commands["demo"], self.recent)
        self.restoreGeometry(self._memory.value("geometry", b""))  # type: ignore[arg-type]
        self.restoreState(self._memory.value("layout", b""))  # type: ignore[arg-type]
        self.timeline.setHidden(self._memory.value("timeline folded", False, bool) is True)
        session.engines.learns = self._memory.value("learns", True, bool) is True
        self.ahead.refines = self._memory.value("refines", True, bool) is True
        self._opened()
        self._refresh()

    def _draw_icons(self) -> None:
        self._icons = transport_icons(self.palette().text().color())
        for name in _TRANSPORT:
            self.commands[name].setIcon(self._icons[name])

    def changeEvent(self, event: QEvent) -> None:
        """The system's theme may change while the window is open."""
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._draw_icons()
            self._refresh()
        super().changeEvent(event)

    def _connect(self) -> None:
        session, playback = self.session, self.laboratory.playback
        session.library.changed.connect(self._opened)
        self.notice.answered.connect(self.view.canvas.setFocus)
        session.picture_changed.connect(self._picture_changed)
        session.previewed.connect(self.view.canvas.set_preview)
        session.bridge.activity_changed.connect(self._refresh_if_idle)
        self.proposer.proposed.connect(self.queue.note)
        self.queue.changed.connect(self._sweep_for_certainty)
        playback.finished.connect(self._report_shortfalls)
        playback.restarted.connect(lambda: self.focus.set(object=None))
        for signal in (
            self.view.redrawn,
            self.transport.changed,
            self.toolbox.changed,
            self.queue.changed,
            self.ahead.changed,
            session.engines.changed,
        ):
            signal.connect(self._refresh)

    def _report_shortfalls(self) -> None:
        if messages := self.laboratory.playback.reel.run.steps[-1].shortfalls():
            self.notice.say(f"{_SHORTFALL}: {'; '.join(messages)}.")
        elif self.notice.label.text().startswith(_SHORTFALL):
            self.notice.say("")

    def _sweep_for_certainty(self) -> None:
        if self.queue.by_certainty and not self.ahead.sweeps:
            self.ahead.sweep(True)

    def _opened(self) -> None:
        library = self.session.library
        self.setWindowTitle(
            f"{library.path.name} — CSLI" if library.path and library.collection else "CSLI"
        )
        self.arrangement.show_pictures(library.collection is not None)

    def _picture_changed(self) -> None:
        self.focus.clear()
        if self.focus.stage is Stage.ERRORS and self.session.backdrop and not self.session.truth:
            self.focus.set(stage=Stage.RESULT)

    def _refresh(self) -> None:
        self.commands.refresh()
        is_paused = self.transport.track.is_paused
        self.commands["play"].setIcon(self._icons["play" if is_paused else "pause"])

    def _refresh_if_idle(self) -> None:
        """Progress comes often, and only its end changes what can be done."""
        if not self.laboratory.playback.is_computing:
            self._refresh()

    def cancel(self) -> None:
        for part in (self.proposer, self.ahead, self.teaching, self.regions, self.session.labels):
            part.stop()
        self.transfer.cancel()
        self.session.bridge.cancel("source", "analysis", "sam", "embed")
        self.laboratory.playback.stop()
        self.laboratory.playback.changed.emit()

    def resume(self) -> None:
        self.session.catch_up()
        self.regions.resume()
        self.session.editor.edited.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A text box swallows the one-letter keys, so Esc and Enter lead back to the picture."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        box = self.focusWidget()
        is_entered = is_enter and (box is self.pictures.search or isinstance(box, QAbstractSpinBox))
        if is_entered or event.key() == Qt.Key.Key_Escape:
            self.view.canvas.setFocus()
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        dropped = next(url for url in event.mimeData().urls() if url.isLocalFile())
        self.session.library.open(Path(dropped.toLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        editor = self.session.editor
        self.toolbox.put_down()
        if self.session.bridge.is_busy("export") or self.session.labels.is_awaited:
            event.ignore()
            confirm(
                self,
                "An export is still being written. Quit without it?",
                "Quit",
                self._abandon_export,
            )
            return
        editor.retry()
        if editor.unsaved:
            event.ignore()
            question = (
                f"{counted(len(editor.unsaved), 'edit')} could not be saved. Quit all the same?"
            )
            confirm(self, question, "Discard and quit", self._discard_and_close)
            return
        self._memory.setValue("geometry", self.saveGeometry())
        self._memory.setValue("layout", self.saveState())
        self._memory.setValue("timeline folded", self.timeline.isHidden())
        self._memory.setValue("learns", self.session.engines.learns)
        self._memory.setValue("refines", self.ahead.refines)
        self.hide()
        self.laboratory.playback.stop()
        self.session.close()
        self.faults.close()

    def _abandon_export(self) -> None:
        self.transfer.cancel()
        self.session.labels.stop()
        self.close()

    def _discard_and_close(self) -> None:
        self.session.editor.unsaved.clear()
        self.close()
