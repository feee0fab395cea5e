"""One tab for each plot. A plot is made when first seen, and only the one in view is drawn."""

from importlib import import_module
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from csli_gui.focus import Focus
from csli_gui.laboratory import Laboratory
from csli_gui.session import Session

_TABS = (
    ("Objective", "ObjectivePlot", "The M-step's objective (eq. 20) and its terms, by step"),
    ("Overlaps", "OverlapPlot", "Predicted against present overlap. Click a dot to find its row."),
    ("Counts", "CountPlot", "The posterior (eq. 22) of each count, over that of no object"),
    ("Noise", "NoisePlot", "The fitted α and g"),
    ("IoU", "TruthPlot", "Each object's overlap with the ground truth, by step"),
)


class PlotTabs(QTabWidget):
    def __init__(self, session: Session, laboratory: Laboratory, focus: Focus) -> None:
        super().__init__(documentMode=True)
        self._session, self._laboratory, self._focus = session, laboratory, focus
        self._module: Any = None
        self.plots: dict[int, Any] = {}
        for title, _, tip in _TABS:
            page = QWidget()
            QVBoxLayout(page).setContentsMargins(0, 0, 0, 0)
            self.setTabToolTip(self.addTab(page, title), tip)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh)
        for signal in (
            self.currentChanged,
            laboratory.playback.changed,
            laboratory.changed,
            focus.changed,
            focus.hover_changed,
        ):
            signal.connect(lambda *_: self._soon.start())

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def _imported(self, module: Any) -> None:
        self._module = module
        self._refresh()

    def _refresh(self) -> None:
        self.setTabVisible(len(_TABS) - 1, self._session.truth is not None)
        bridge, index = self._session.bridge, self.currentIndex()
        if not self.isVisible():
            return
        if self._module is None:
            if not bridge.is_busy("import"):
                bridge.submit(
                    "import",
                    lambda task: task.post(self._imported, import_module("csli_gui.panels.plots")),
                )
            return
        if index not in self.plots:
            page = self.currentWidget()
            self.plots[index] = getattr(self._module, _TABS[index][1])(
                page, self._laboratory, self._focus
            )
            if layout := page.layout():
                layout.addWidget(self.plots[index])
        self.plots[index].refresh()
