"""The engine's progress in the status bar, and the button that stops it."""

from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QToolButton, QWidget

from csli_gui.panels.text import ElidedLabel
from csli_gui.session import Session


class Activity(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.label, self.bar = ElidedLabel(), QProgressBar(textVisible=False)
        self.bar.setMaximumWidth(160)
        self.cancel = QToolButton()
        self.cancel.setText("Cancel")
        self.cancel.clicked.connect(session.cancel)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 0, 0)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.bar)
        layout.addWidget(self.cancel)
        self.setFixedHeight(self.cancel.sizeHint().height())
        for signal in (
            session.bridge.activity_changed,
            session.picture_changed,
            session.playback.changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        doing, fraction = next(iter(session.bridge.activity.values()), ("", 0.0))
        self.bar.setValue(round(100 * fraction))
        self.bar.setVisible(bool(doing))
        self.cancel.setVisible(bool(doing) or session.playback.mode == "running")
        self.label.setText(f"{doing}…" if doing else self._idle_text())

    def _idle_text(self) -> str:
        session = self._session
        if session.entry is None or session.backdrop is None:
            return ""
        height, width = session.backdrop.shape
        place = f"{session.index + 1} of {len(session.entries)}"
        text = f"{session.entry.name}   {width}×{height}   {place}"
        working = session.bridge.is_busy("source", "analysis", "inference")
        if not working and not session.playback.reel.run.is_finished:
            text += "   Stopped. Press F5 to run again."
        return text
