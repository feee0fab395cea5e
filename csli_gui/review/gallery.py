"""A page of proposed pictures at a time, the surest first, to accept without opening them."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QPushButton, QSizePolicy, QSpinBox, QWidget

from csli.data.pictures import read_thumbnail
from csli.project import edits
from csli.project.project import Project
from csli.project.sheet import ProjectClass, Sheet, State
from csli.utils.errors import CsliError
from csli.utils.files import file_digest
from csli.utils.text import counted
from csli.workflows.review.accuracy_history import Record, accuracy_history
from csli.workflows.review.certainty import certainty
from csli_gui.canvas import AnnotationLayer, Canvas, Style
from csli_gui.state import ImagePyramid, Navigation, Prefetcher, ProjectState
from csli_gui.tasks import Lane, TaskRunner
from csli_gui.widgets import FLUSH, column, plain_label, plain_tip, row

_ROWS, _COLUMNS = 3, 4
_SIDE = 640
_MOST_CAPTIONS = 4
_CONFIDENT = 90


class _Tile(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name = ""
        self.sheet: Sheet | None = None
        """What is on show, and so what is accepted, whatever the engine has stored since."""
        self.canvas, self.tick = Canvas(), QCheckBox()
        self.canvas.setMinimumSize(120, 80)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.clicked.connect(lambda *_: self.tick.click())
        self.tick.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)
        column(self, (self.canvas, 1), self.tick, margins=FLUSH, gap=1)
        self.clear()

    def clear(self) -> None:
        self.name, self.sheet = "", None
        self.canvas.set_image(None)
        self.tick.setText("")
        self.tick.setChecked(False)
        self.hide()

    def show_sheet(
        self, name: str, image: ImagePyramid, sheet: Sheet, classes: Mapping[int, ProjectClass]
    ) -> None:
        self.name, self.sheet = name, sheet
        self.canvas.set_image(image)
        style = Style(captions=len(sheet.objects) <= _MOST_CAPTIONS)
        self.canvas.set_panes([AnnotationLayer(sheet, classes, style).pane()])
        counts = Counter(classes[item.class_id].name for item in sheet.objects)
        found = ", ".join(f"{count} {category}" for category, count in counts.most_common())
        text = f"{certainty(sheet.items):.0%}: {found}" if counts else "None found"
        self.tick.setText(f"{text} — {name}".replace("&", "&&"))
        self.tick.setToolTip(plain_tip(f"{text} — {name}"))
        self.show()


class Gallery(QDialog):
    marked_done = Signal()

    def __init__(
        self,
        parent: QWidget,
        tasks: TaskRunner,
        projects: ProjectState,
        navigation: Navigation,
        prefetcher: Prefetcher,
    ) -> None:
        super().__init__(parent)
        self._tasks, self._projects, self._document = tasks, projects, projects.document
        self._navigation, self._prefetcher = navigation, prefetcher
        self._seen: set[str] = set()
        self._accepted = 0
        self.setWindowTitle("Review confident pictures")
        self.tiles = [_Tile() for _ in range(_ROWS * _COLUMNS)]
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
        rows = [row(None) for _ in range(_ROWS)]
        for place, tile in enumerate(self.tiles):
            rows[place // _COLUMNS].addWidget(tile, 1)
            tile.tick.toggled.connect(self._refresh)
            tile.canvas.double_clicked.connect(partial(self._open, tile))
        foot = row(None, (self.label, 1), self.ticks, self.threshold, self.go_on, close)
        column(self, *((own, 1) for own in rows), foot)
        self.resize(parent.size() * 0.94)
        self.finished.connect(self._end)
        navigation.read_confidences()
        prefetcher.predict_all(True)
        prefetcher.changed.connect(self._fill)
        if (project := projects.document.project) and project.has_file:
            tasks.run(Lane.GALLERY, lambda _: _read_record(project), self._use_record)
        self._fill()

    def _use_record(self, record: Record) -> None:
        """Confidence says nothing of missed objects; only the pictures that were corrected do."""
        self.record = record
        self.ticks.setChecked(self.ticks.isChecked() or record.is_trusted)
        self._fill()

    def _end(self) -> None:
        self._prefetcher.changed.disconnect(self._fill)
        self._tasks.cancel(Lane.GALLERY)

    def _waiting(self) -> list[str]:
        names, state = self._projects.names, self._projects.state
        return [name for name in names if state(name) is State.PROPOSED and name not in self._seen]

    def _fill(self) -> None:
        """One picture at a time, so that a tile never moves once it is on show."""
        folder = self._projects.folder
        has_room = any(tile.sheet is None for tile in self.tiles)
        if folder and has_room and not self._tasks.is_busy(Lane.GALLERY) and self._waiting():
            name = max(self._waiting(), key=lambda name: self._navigation.confidence.get(name, 0))
            self._seen.add(name)
            show = partial(self._place, name)
            self._tasks.run(Lane.GALLERY, lambda _: _read(folder / name), show)
        self._refresh()

    def _place(self, name: str, found: tuple[ImagePyramid, str] | None) -> None:
        document, project = self._document, self._document.project
        with document.reporting():
            if found and project and project.is_current(name, found[1]):
                tile = next(tile for tile in self.tiles if tile.sheet is None)
                tile.show_sheet(name, found[0], project.stored_sheet(name), document.classes)
                self._tick(tile)
                if tile is self.tiles[0]:
                    tile.tick.setFocus()
        self._fill()

    def _tick(self, *tiles: _Tile) -> None:
        for tile in tiles:
            objects = tile.sheet.objects if tile.sheet else []
            is_sure = round(100 * certainty(objects)) >= self.threshold.value()
            tile.tick.setChecked(bool(objects) and is_sure and self.ticks.isChecked())

    def _ticked(self) -> dict[str, Sheet]:
        return {t.name: t.sheet for t in self.tiles if t.sheet and t.tick.isChecked()}

    def _refresh(self) -> None:
        ticked, coming = len(self._ticked()), len(self._prefetcher.batch)
        has_tiles = self.tiles[0].sheet is not None
        self.go_on.setText(f"Mark {ticked} done, and go on" if ticked else "Skip these")
        self.go_on.setEnabled(has_tiles and not self._tasks.is_busy(Lane.GALLERY))
        sentences = [f"Marked {counted(self._accepted, 'picture')} done."] * bool(self._accepted)
        if has_tiles:
            sentences += [self._describe_record(), "Click or Space ticks; a double-click opens."]
        if coming:
            sentences.append(f"Still proposing in {counted(coming, 'picture')}.")
        elif not has_tiles:
            sentences.append("No untouched picture is left to review.")
        self.label.setText(" ".join(sentences))

    def _describe_record(self) -> str:
        right, pictures = self.record.right, self.record.pictures
        if not pictures:
            return "The model has no record here yet, so look for missed objects."
        advice = "" if self.record.is_trusted else ", so look for missed objects"
        sure = counted(pictures, "sure picture")
        return f"{right} of its last {sure} needed no correction{advice}."

    def _accept_page(self) -> None:
        document, ticked = self._document, self._ticked()
        if ticked:
            done = {name: edits.mark_done(sheet) for name, sheet in ticked.items()}
            if not document.put_all("Mark done from the contact sheet", done):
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
        self._navigation.go_to_name(name)


def _read_record(project: Project) -> Record:
    with Project(project.folder, project.path, read_only=True) as reader:
        return Record.of(accuracy_history(reader).values(), _CONFIDENT / 100)


def _read(path: Path) -> tuple[ImagePyramid, str] | None:
    with suppress(CsliError):
        return ImagePyramid(read_thumbnail(path, _SIDE)), file_digest(path)
    return None
