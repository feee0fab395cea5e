"""The regions of the picture on screen, computed only while something shows them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from csli.sources.regions.settings import RegionSettings
from csli_gui.state.current_picture import CurrentPicture
from csli_gui.state.model_state import ModelState
from csli_gui.state.view_state import View, ViewState
from csli_gui.tasks import Lane, Task, TaskRunner

if TYPE_CHECKING:
    from csli.sources.regions.segmenter import RegionAnalysis, RegionFinder, Regions

REGION_TOOL = "region"
_LEVEL_STEP = 0.05


class RegionState(QObject):
    changed = Signal()
    """The settings or the regions changed."""

    def __init__(
        self, tasks: TaskRunner, model: ModelState, current: CurrentPicture, view: ViewState
    ) -> None:
        super().__init__(tasks)
        self._tasks, self._model, self._current, self._view = tasks, model, current, view
        self.settings = RegionSettings()
        self.found: Regions | None = None
        self.parts = np.zeros(0, int)
        """Each superpixel's region at the present level."""
        self.full_size: np.ndarray | None = None
        """`found.map` at the present level, once the tool has asked for it."""
        self._finder: RegionFinder | None = None
        self._analysis: RegionAnalysis | None = None
        self._asked: RegionSettings | None = None
        current.changed.connect(self._forget)
        tasks.stopping.connect(self._stop)
        tasks.failed.connect(lambda _: QTimer.singleShot(0, self, self.changed.emit))
        view.changed.connect(self._compute)

    @property
    def is_shown(self) -> bool:
        return self._view.mode is View.REGIONS or self._view.tool == REGION_TOOL

    @property
    def status(self) -> str:
        """Why there are no regions to show."""
        if self._current.image is None:
            return ""
        is_busy = self._tasks.is_busy(Lane.REGIONS)
        return "Finding regions…" if is_busy else "Stopped. Press F5 to find the regions."

    @property
    def has_levels(self) -> bool:
        return self.settings.variant is None

    def takes_level(self) -> bool:
        return self.is_shown and self.has_levels

    def use(self, settings: RegionSettings) -> None:
        if settings != self.settings:
            self.settings = settings
            self._show(self.found)

    def step_level(self, steps: int) -> None:
        level = round(min(max(self.settings.level + steps * _LEVEL_STEP, 0), 1), 2)
        self.use(replace(self.settings, level=level))

    def _stop(self) -> None:
        self._tasks.cancel(Lane.REGIONS, Lane.REGION_MAP)
        self.changed.emit()

    def resume(self) -> None:
        self._asked = None
        self._compute()

    def _forget(self) -> None:
        self._tasks.cancel(Lane.REGIONS, Lane.REGION_MAP)
        self._analysis = self._asked = None
        self._show(None)

    def _show(self, found: Regions | None) -> None:
        self._tasks.cancel(Lane.REGION_MAP)
        self.found, self.full_size = found, None
        if found:
            self.parts = found.parts(self.settings.level)
        self._compute()
        self.changed.emit()

    def _compute(self) -> None:
        if (image := self._current.image) is None or not self.is_shown:
            return
        # Any level is read from the same result.
        if (wanted := replace(self.settings, level=0)) != self._asked:
            self._asked = wanted
            self._solve(image.pixels, wanted)
            self.changed.emit()
        elif self._view.tool and (found := self.found) and self.full_size is None:
            level = self.settings.level
            self._tasks.run(Lane.REGION_MAP, lambda _: found.map(level), self._keep)

    def _solve(self, pixels: np.ndarray, settings: RegionSettings) -> None:
        model, finder, known = self._model, self._finder, self._analysis
        parts = model.choice.weights, model.cache, model.base.networks if model.base else None

        def job(task: Task) -> None:
            own, analysis = finder, known
            if analysis is None:
                task.progress("Finding regions", 0.1)
                from csli.sources.regions.segmenter import RegionFinder

                own = own or RegionFinder(None, *parts)
                task.progress("Finding regions", 0.4)
                analysis = own.analyse(pixels, task.progress)
            task.post(self._solved, own, analysis, analysis.solve(settings))

        self._tasks.submit(Lane.REGIONS, job)

    def _solved(self, finder: RegionFinder, analysis: RegionAnalysis, found: Regions) -> None:
        self._finder, self._analysis = finder, analysis
        self._show(found)

    def _keep(self, full_size: np.ndarray) -> None:
        self.full_size = full_size
