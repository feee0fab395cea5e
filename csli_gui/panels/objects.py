"""The objects of the step on show."""

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from csli_gui.colours import swatch
from csli_gui.focus import Focus
from csli_gui.session import Session
from csli_gui.stages import object_colour

_ID = Qt.ItemDataRole.UserRole


class ObjectList(QTreeWidget):
    def __init__(self, session: Session, focus: Focus) -> None:
        super().__init__()
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setMouseTracking(True)
        self._session, self._focus = session, focus
        self.setHeaderLabels(["Object", "Confidence", "IoU"])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnHidden(2, True)
        session.playback.changed.connect(self._refresh)
        focus.changed.connect(self._mark)
        focus.hover_changed.connect(self._mark)
        self.currentItemChanged.connect(self._choose)
        self.itemEntered.connect(lambda item: focus.hover(object=item.data(0, _ID)))

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        self._focus.set(object=item.data(0, _ID) if item else None, spot=None)

    def _refresh(self) -> None:
        reel, frame = self._session.playback.reel, self._session.playback.frame
        with QSignalBlocker(self):
            self.clear()
            self.setColumnHidden(2, frame is None or frame.comparison is None)
            for place, state in enumerate(frame.step.objects if frame else ()):
                assert frame is not None
                found = frame.step.labelled.get(state.id)
                overlap = f"{frame.comparison.overlaps[place]:.2f}" if frame.comparison else ""
                texts = [reel.run.name(state), f"{found.score:.0%}" if found else "", overlap]
                item = QTreeWidgetItem(self, texts)
                item.setIcon(0, swatch(object_colour(reel, state)))
                item.setData(0, _ID, state.id)
        self._mark()

    def _mark(self) -> None:
        with QSignalBlocker(self):
            for item in self.findItems("", Qt.MatchFlag.MatchContains):
                number, font = item.data(0, _ID), self.font()
                font.setBold(number == self._focus.hovered_object)
                item.setFont(0, font)
                item.setSelected(number == self._focus.object)

    def leaveEvent(self, event: QEvent) -> None:
        self._focus.hover()
