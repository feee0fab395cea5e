"""The regions of the picture on screen, computed only while something shows them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from csli.sources.regions.settings import RegionSettings
from csli_gui.bridge import Task
from csli_gui.focus import Focus, Stage
from csli_gui.session import Session

if TYPE_CHECKING:
    from csli.sources.regions.segmenter import RegionAnalysis, RegionFinder, Regions

_LANES = ("regions", "region edges")
_LEVEL_STEP = 0.05


class RegionWork(QObject):
    changed = Signal()
    """The settings or the regions changed."""

    def __init__(self, session: Session, focus: Focus) -> None:
        super().__init__(session)
        self._session, self._focus = session, focus
        self.settings = RegionSettings()
        self.found: Regions | None = None
        self.parts = np.zeros(0, int)
        """Each superpixel's region at the present level."""
        self.full_size: np.ndarray | None = None
        """`found.map` at the present level, once the tool has asked for it."""
        self._finder: RegionFinder | None = None
        self._analysis: RegionAnalysis | None = None
        self._asked: RegionSettings | None = None
        session.picture_changed.connect(self._forget)
        session.bridge.failed.connect(lambda _: QTimer.singleShot(0, self, self.changed.emit))
        focus.changed.connect(self._compute)

    @property
    def is_shown(self) -> bool:
        return self._focus.stage is Stage.REGIONS or self._focus.tool == "region"

    @property
    def excuse(self) -> str:
        """Why there are no regions to show."""
        if self._session.backdrop is None:
            return ""
        is_busy = self._session.bridge.is_busy("regions")
        return "Finding regions…" if is_busy else "Stopped. Press F5 to find the regions."

    @property
    def has_levels(self) -> bool:
        return self.settings.variant is None

    def takes_level(self) -> bool:
        return self.is_shown and self.has_levels

    def set(self, **values: Any) -> None:
        if (settings := replace(self.settings, **values)) != self.settings:
            self.settings = settings
            self._show(self.found)

    def step_level(self, steps: int) -> None:
        self.set(level=round(min(max(self.settings.level + steps * _LEVEL_STEP, 0), 1), 2))

    def stop(self) -> None:
        self._session.bridge.cancel(*_LANES)
        self.changed.emit()

    def resume(self) -> None:
        self._asked = None
        self._compute()

    def _forget(self) -> None:
        self._session.bridge.cancel(*_LANES)
        self._analysis = self._asked = None
        self._show(None)

    def _show(self, found: Regions | None) -> None:
        self._session.bridge.cancel("region edges")
        self.found, self.full_size = found, None
        if found:
            self.parts = found.parts(self.settings.level)
        self._compute()
        self.changed.emit()

    def _compute(self) -> None:
        backdrop, bridge = self._session.backdrop, self._session.bridge
        if backdrop is None or not self.is_shown:
            return
        # Any level is read from the same result.
        if (wanted := replace(self.settings, level=0)) != self._asked:
            self._asked, analysis = wanted, self._analysis
            bridge.submit("regions", lambda t: self._solve(t, backdrop.pixels, analysis, wanted))
            self.changed.emit()
        elif self._focus.tool and (found := self.found) and self.full_size is None:
            level = self.settings.level
            bridge.submit("region edges", lambda task: task.post(self._keep, found.map(level)))

    def _solve(
        self,
        task: Task,
        pixels: np.ndarray,
        analysis: RegionAnalysis | None,
        settings: RegionSettings,
    ) -> None:
        """On the worker."""
        if analysis is None:
            task.progress("Finding regions", 0.1)
            from csli.sources.regions.segmenter import RegionFinder

            session = self._session
            networks = session.engines.base.networks if session.engines.base else None
            self._finder = self._finder or RegionFinder(
                None, session.choice.weights, session.cache, networks
            )
            task.progress("Finding regions", 0.4)
            analysis = self._finder.analyse(pixels, task.progress)
        task.post(self._solved, analysis, analysis.solve(settings))

    def _solved(self, analysis: RegionAnalysis, found: Regions) -> None:
        self._analysis = analysis
        self._show(found)

    def _keep(self, full_size: np.ndarray) -> None:
        self.full_size = full_size
