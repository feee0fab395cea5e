"""A run of inference as it is computed, and which of its steps is on show."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, QTimer, Signal

from csli.data.dataset import Object
from csli.inference.steps import Step
from csli.trace.run import Run
from csli_gui.bridge import Bridge, Task
from csli_gui.track import Tick

if TYPE_CHECKING:
    from csli.trace.frames import Frame

LANE = "inference"
_PLAY_INTERVAL = 600
# Steps that come faster than this are shown together, so that a quick run does not flicker.
_BATCH_INTERVAL = 120
_COLOURS = {
    "count": "#c9ccd1",
    "E": "#99ddff",
    "M": "#eedd88",
    "prune": "#ee8866",
    "label": "#44bb99",
}


@dataclass(eq=False)
class Reel:
    run: Run = field(default_factory=Run)
    frames: list[Frame] = field(default_factory=list)
    result: dict[int, Object] | None = None
    """The labelled objects at the picture's size, once the run has ended."""


class _Gate:
    """Holds the engine between steps."""

    def __init__(self, is_open: bool) -> None:
        self._changed = threading.Condition()
        self._open, self._passes = is_open, 0

    def set(self, is_open: bool, passes: int = 0) -> None:
        with self._changed:
            self._open, self._passes = is_open, passes
            self._changed.notify()

    def wait(self, task: Task) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._open or self._passes)
            self._passes = 0
        task.check()


class Playback(QObject):
    changed = Signal()
    """The steps, the one on show or the mode changed."""
    finished = Signal()
    restarted = Signal()
    """The first step of another run has come, so object ids mean something else."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.reel = Reel()
        self.index = 0
        self.mode: Literal["running", "playing", "paused"] = "paused"
        self.start_paused = False
        self.stop_at_pruning = False
        self._bridge, self._gate = bridge, _Gate(True)
        self._arrived: list[Frame] = []
        self._wants_next = False
        self._batch = QTimer(self, singleShot=True, interval=_BATCH_INTERVAL)
        self._batch.timeout.connect(self._take_arrivals)
        self._metronome = QTimer(self, interval=_PLAY_INTERVAL)
        self._metronome.timeout.connect(self._advance)

    @property
    def frame(self) -> Frame | None:
        return self.reel.frames[self.index] if self.reel.frames else None

    @property
    def is_at_end(self) -> bool:
        return self.frame is not None and self.frame.step.kind == "label"

    @property
    def is_computing(self) -> bool:
        """Whether the engine has steps left, even if it is paused."""
        return self._bridge.is_busy(LANE)

    @property
    def length(self) -> int:
        return len(self.reel.frames)

    @property
    def is_complete(self) -> bool:
        return self.reel.run.is_finished

    @property
    def is_paused(self) -> bool:
        return self.mode == "paused"

    def ticks(self) -> list[Tick]:
        return [_tick(step) for step in self.reel.run.steps]

    def title(self, index: int) -> str:
        return self.reel.run.title(index)

    def start(
        self,
        compute: Callable[[Task], Iterator[Frame]],
        enlarge: Callable[[Frame], dict[int, Object]],
        paused: bool = False,
    ) -> None:
        """Both functions run on the worker. The old run stays on show until there is news."""
        self.stop()
        paused = paused or self.start_paused
        gate = self._gate = _Gate(not paused)
        self._set_mode("paused" if paused else "running")
        self._wants_next = paused

        def job(task: Task) -> None:
            for frame in compute(task):
                if frame.step.is_result:
                    task.post(self._finish, frame, enlarge(frame))
                    return
                if frame.step.kind == "prune" and self.stop_at_pruning:
                    gate.set(False)
                task.post(self._arrive, frame)
                gate.wait(task)

        self._bridge.submit(LANE, job)
        self.changed.emit()

    def stop(self) -> None:
        """Abandon the computation; the steps on show stay."""
        self._bridge.cancel(LANE)
        self._gate.set(True)
        self._arrived = []
        self._batch.stop()
        self._set_mode("paused")

    def clear(self) -> None:
        self.stop()
        self.reel, self.index = Reel(), 0
        self.changed.emit()

    def seek(self, index: int) -> None:
        self._hold("paused")
        self.index = min(max(index, 0), max(len(self.reel.frames) - 1, 0))
        self.changed.emit()

    def back(self) -> None:
        self.seek(self.index - 1)

    def forward(self) -> None:
        self._hold("paused")
        self._advance()

    def play_or_pause(self) -> None:
        if self.mode != "paused":
            self._hold("paused")
        elif self.frame:
            self.index = 0 if self.is_at_end else self.index
            self._hold("playing")
        self.changed.emit()

    def run_to_end(self) -> None:
        self._set_mode("running")
        self._follow()
        self._gate.set(self.mode == "running")
        self.changed.emit()

    def _hold(self, mode: Literal["playing", "paused"]) -> None:
        self._gate.set(False)
        self._wants_next = False
        self._set_mode(mode)
        self._take_arrivals()

    def _set_mode(self, mode: Literal["running", "playing", "paused"]) -> None:
        self.mode = mode
        if mode == "playing":
            self._metronome.start()
        else:
            self._metronome.stop()

    def _advance(self) -> None:
        self._wants_next = self.index + 1 >= len(self.reel.frames)
        if self._wants_next:
            self._gate.set(False, passes=1)
        else:
            self.index += 1
        if self._must_stop() or (self._wants_next and not self.is_computing):
            self._set_mode("paused")
        self.changed.emit()

    def _must_stop(self) -> bool:
        kind = self.frame.step.kind if self.frame else None
        return kind == "label" or (kind == "prune" and self.stop_at_pruning)

    def _follow(self) -> None:
        while self.index + 1 < len(self.reel.frames):
            self.index += 1
            if self._must_stop():
                self._set_mode("paused")
                return
        if self.is_at_end or not self.is_computing:
            self._set_mode("paused")

    def _arrive(self, frame: Frame) -> None:
        self._arrived.append(frame)
        if self.mode != "running":
            self._take_arrivals()
        elif not self._batch.isActive():
            self._batch.start()

    def _finish(self, frame: Frame, result: dict[int, Object]) -> None:
        self._arrived.append(frame)
        self._take_arrivals(result)
        self.finished.emit()

    def _take_arrivals(self, result: dict[int, Object] | None = None) -> None:
        self._batch.stop()
        if not self._arrived:
            return
        before = self.reel
        for frame in self._arrived:
            if not self.reel.frames or frame.step.scene is not self.reel.run.scene:
                self.reel, self.index, self._wants_next = Reel(), 0, False
            self.reel.run.append(frame.step)
            self.reel.frames.append(frame)
        self._arrived, self.reel.result = [], result
        if self.reel is not before:
            self.restarted.emit()
        if self.mode == "running":
            self._follow()
        elif self._wants_next:
            self._advance()
            return
        self.changed.emit()


def _tick(step: Step) -> Tick:
    colour = _COLOURS[step.kind]
    if test := step.test:
        return Tick(colour, (str(test.count),), (f"count of {test.category}", test.category))
    iteration = (f"iteration {step.iteration}", str(step.iteration))
    phase = ("result",) if step.kind == "label" else iteration
    return Tick(colour, (step.kind, step.kind[0].upper()), phase)
