"""A page of proposed pictures at a time, the surest first, to accept without opening them."""

from __future__ import annotations

from collections import Counter
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QPushButton,
    QSizePolicy,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from csli.data.pictures import read_thumbnail
from csli.project import edits
from csli.project.project import Project
from csli.project.sheet import Sheet, State
from csli.utils.errors import CsliError
from csli.utils.files import file_digest
from csli.utils.text import counted
from csli.workflows.review.accuracy_history import Record, forecasts
from csli.workflows.review.certainty import certainty
from csli_gui.bridge import Task
from csli_gui.canvas.backdrop import Backdrop
from csli_gui.canvas.canvas import Canvas
from csli_gui.look_ahead import LookAhead
from csli_gui.panels.text import plain_label, plain_tip
from csli_gui.picture_queue import PictureQueue
from csli_gui.session import Session
from csli_gui.sheet_view import SheetView

LANE = "contact sheet"
_ROWS, _COLUMNS = 3, 4
_SIDE = 640
_MOST_CAPTIONS = 4
_CONFIDENT = 90


class _Tile(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.name = ""
        self.sheet: Sheet | None = None
        """What is on show, and so what is accepted, whatever the engine has stored since."""
        self.canvas, self.tick = Canvas(), QCheckBox()
        self.canvas.setMinimumSize(120, 80)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.clicked.connect(lambda *_: self.tick.click())
        self.tick.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._editor, self._view = session.editor, SheetView(session.editor, self.canvas)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(1)
        layout.addWidget(self.canvas, 1)
        layout.addWidget(self.tick)
        self.clear()

    def clear(self) -> None:
        self.name, self.sheet = "", None
        self.canvas.set_backdrop(None)
        self.tick.setText("")
        self.tick.setChecked(False)
        self.hide()

    def show_sheet(self, name: str, backdrop: Backdrop, sheet: Sheet) -> None:
        self.name, self.sheet = name, sheet
        self.canvas.set_backdrop(backdrop)
        self._view.restyle(captions=len(sheet.objects) <= _MOST_CAPTIONS)
        self.canvas.set_panes([self._view.pane(sheet)])
        counts = Counter(self._editor.classes[item.class_id].name for item in sheet.objects)
        found = ", ".join(f"{count} {category}" for category, count in counts.most_common())
        text = f"{certainty(sheet.items):.0%}: {found}" if counts else "None found"
        self.tick.setText(f"{text} — {name}".replace("&", "&&"))
        self.tick.setToolTip(plain_tip(f"{text} — {name}"))
        self.show()


class ContactSheet(QDialog):
    marked_done = Signal()

    def __init__(
        self, parent: QWidget, session: Session, queue: PictureQueue, ahead: LookAhead
    ) -> None:
        super().__init__(parent)
        self._session, self._queue, self._ahead = session, queue, ahead
        self._seen: set[str] = set()
        self._accepted = 0
        self.setWindowTitle("Review confident pictures")
        self.tiles = [_Tile(session) for _ in range(_ROWS * _COLUMNS)]
        self.label = plain_label(wrap=True)
        self.record = Record(0, 0)
        self.ticks = QCheckBox("Tick from")
        self.ticks.toggled.connect(lambda: self._tick(*self.tiles))
        self.threshold = QSpinBox(maximum=100, suffix="% sure")
        self.threshold.setValue(_CONFIDENT)
        self.threshold.setSingleStep(5)
        self.threshold.valueChanged.connect(lambda: self.ticks.setChecked(True))
        self.threshold.valueChanged.connect(lambda: self._tick(*self.tiles))
        self.go_on, close = QPushButton(), QPushButton("Close", autoDefault=False)
        self.go_on.setDefault(True)
        self.go_on.clicked.connect(self._accept_page)
        close.clicked.connect(self.reject)
        grid, foot, layout = QGridLayout(), QHBoxLayout(), QVBoxLayout(self)
        for place, tile in enumerate(self.tiles):
            grid.addWidget(tile, *divmod(place, _COLUMNS))
            tile.tick.toggled.connect(self._refresh)
            tile.canvas.double_clicked.connect(partial(self._open, tile))
        foot.addWidget(self.label, 1)
        for widget in (self.ticks, self.threshold, self.go_on, close):
            foot.addWidget(widget)
        layout.addLayout(grid, 1)
        layout.addLayout(foot)
        self.resize(parent.size() * 0.94)
        self.finished.connect(self._end)
        queue.read_certainties()
        ahead.sweep(True)
        ahead.changed.connect(self._fill)
        if (project := session.editor.project) and project.has_file:
            session.bridge.submit(LANE, partial(self._read_record, project.folder, project.path))
        self._fill()

    def _read_record(self, folder: Path, path: Path, task: Task) -> None:
        with Project(folder, path, read_only=True) as reader:
            task.post(self._use_record, Record.of(forecasts(reader).values(), _CONFIDENT / 100))

    def _use_record(self, record: Record) -> None:
        """Confidence says nothing of missed objects; only the pictures that were corrected do."""
        self.record = record
        self.ticks.setChecked(self.ticks.isChecked() or record.is_trusted)
        self._session.bridge.cancel(LANE)
        self._fill()

    def _end(self) -> None:
        self._ahead.changed.disconnect(self._fill)
        self._session.bridge.cancel(LANE)

    def _waiting(self) -> list[str]:
        states = self._session.library.states
        return [
            name
            for name in self._session.names
            if states.get(name) is State.PROPOSED and name not in self._seen
        ]

    def _fill(self) -> None:
        """One picture at a time, so that a tile never moves once it is on show."""
        session, folder = self._session, self._session.library.folder
        has_room = any(tile.sheet is None for tile in self.tiles)
        if folder and has_room and not session.bridge.is_busy(LANE) and self._waiting():
            name = max(self._waiting(), key=lambda name: self._queue.certainty.get(name, 0))
            self._seen.add(name)
            session.bridge.submit(LANE, partial(self._read, name, folder / name))
        self._refresh()

    def _read(self, name: str, path: Path, task: Task) -> None:
        try:
            found = Backdrop(read_thumbnail(path, _SIDE)), file_digest(path)
        except CsliError:
            found = None
        task.post(self._place, name, found)

    def _place(self, name: str, found: tuple[Backdrop, str] | None) -> None:
        editor = self._session.editor
        with editor.reporting():
            if found and editor.project:
                backdrop, digest = found
                if editor.project.is_current(name, digest):
                    tile = next(tile for tile in self.tiles if tile.sheet is None)
                    tile.show_sheet(name, backdrop, editor.project.stored_sheet(name))
                    self._tick(tile)
                    if tile is self.tiles[0]:
                        tile.tick.setFocus()
        self._session.bridge.cancel(LANE)
        self._fill()

    def _tick(self, *tiles: _Tile) -> None:
        for tile in tiles:
            objects = tile.sheet.objects if tile.sheet else []
            is_sure = round(100 * certainty(objects)) >= self.threshold.value()
            tile.tick.setChecked(bool(objects) and is_sure and self.ticks.isChecked())

    def _ticked(self) -> dict[str, Sheet]:
        return {t.name: t.sheet for t in self.tiles if t.sheet and t.tick.isChecked()}

    def _refresh(self) -> None:
        ticked, coming = len(self._ticked()), len(self._ahead.unswept)
        has_tiles = self.tiles[0].sheet is not None
        self.go_on.setText(f"Mark {ticked} done, and go on" if ticked else "Skip these")
        self.go_on.setEnabled(has_tiles and not self._session.bridge.is_busy(LANE))
        sentences = [f"Marked {counted(self._accepted, 'picture')} done."] * bool(self._accepted)
        if has_tiles:
            sentences += [self._verdict(), "Click or Space ticks; a double-click opens."]
        if coming:
            sentences.append(f"Still proposing in {counted(coming, 'picture')}.")
        elif not has_tiles:
            sentences.append("No untouched picture is left to review.")
        self.label.setText(" ".join(sentences))

    def _verdict(self) -> str:
        right, pictures = self.record.right, self.record.pictures
        if not pictures:
            return "The model has no record here yet, so look for missed objects."
        advice = "" if self.record.is_trusted else ", so look for missed objects"
        return (
            f"{right} of its last {counted(pictures, 'sure picture')} needed no correction{advice}."
        )

    def _accept_page(self) -> None:
        editor, ticked = self._session.editor, self._ticked()
        if ticked:
            done = {name: edits.mark_done(sheet) for name, sheet in ticked.items()}
            if not editor.put_all("Mark done from the contact sheet", done):
                self.reject()
                return
            self._accepted += len(done)
            self.marked_done.emit()
        for tile in self.tiles:
            tile.clear()
        self._fill()

    def _open(self, tile: _Tile, _pointed: object) -> None:
        name = tile.name
        self.accept()
        self._session.go_to_name(name)
