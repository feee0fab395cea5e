"""Two versions of a picture's annotations side by side, for the user to choose between."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QVBoxLayout, QWidget

from csli.data.pictures import read_picture
from csli.workflows.merge import Conflict
from csli_gui.canvas.backdrop import Backdrop
from csli_gui.canvas.canvas import Canvas
from csli_gui.panels.text import plain_label
from csli_gui.session import Session
from csli_gui.sheet_view import SheetView


class ConflictDialog(QDialog):
    """Closing it keeps the user's own version of whatever is left."""

    def __init__(self, parent: QWidget, session: Session, conflicts: Sequence[Conflict]) -> None:
        super().__init__(parent)
        self._session, self._waiting = session, list(conflicts)
        self.setWindowTitle("Changed on both sides")
        self.label, self.canvas = plain_label(wrap=True), Canvas()
        self._view = SheetView(session.editor, self.canvas)
        box, self.buttons = QDialogButtonBox(), dict[str, QPushButton]()
        for title, theirs, every in (
            ("Keep mine", False, False),
            ("Take theirs", True, False),
            ("Keep mine for all", False, True),
            ("Take theirs for all", True, True),
        ):
            self.buttons[title] = box.addButton(title, QDialogButtonBox.ButtonRole.ActionRole)
            self.buttons[title].clicked.connect(
                lambda _=False, t=theirs, e=every: self._choose(t, e)
            )
        layout = QVBoxLayout(self)
        layout.addWidget(self.label)
        layout.addWidget(self.canvas, 1)
        layout.addWidget(box)
        self.resize(parent.size() * 0.8)
        self.finished.connect(self._end)
        self._show_next()

    def _end(self) -> None:
        self._session.bridge.cancel("conflict")
        self.deleteLater()

    def _show_next(self) -> None:
        name, folder = self._waiting[0].name, self._session.library.folder
        self.label.setText(
            f"{name} was changed both here and in the import. {len(self._waiting)} to decide."
        )
        self.canvas.set_backdrop(None)
        if folder:
            self._session.bridge.submit(
                "conflict",
                lambda task: task.post(self._draw, Backdrop(read_picture(folder / name))),
            )

    def _draw(self, backdrop: Backdrop) -> None:
        sides = {"Mine": self._waiting[0].mine, "Theirs": self._waiting[0].theirs}
        self.canvas.set_backdrop(backdrop)
        self.canvas.set_panes(
            [
                replace(self._view.pane(sheet), title=f"{who} ({sheet.state})")
                for who, sheet in sides.items()
            ]
        )

    def _choose(self, theirs: bool, every: bool) -> None:
        count = len(self._waiting) if every else 1
        if theirs:
            for conflict in self._waiting[:count]:
                self._session.editor.put(
                    conflict.name, "Take the imported version", conflict.theirs
                )
        del self._waiting[:count]
        self._show_next() if self._waiting else self.accept()
