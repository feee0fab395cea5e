"""The one place where work leaves the window's thread and results come back to it."""

import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from csli.utils.errors import Cancelled, CsliError
from csli.utils.priority import work_ahead

# The window waits this long for the interpreter whenever a worker is running Python.
_SWITCH_INTERVAL = 0.0005
_AHEAD = ("prefetch", "embed", "learning")


class Task:
    """A job's handle. Nothing that a cancelled job posts is delivered."""

    def __init__(self, bridge: "Bridge", lane: str) -> None:
        self._bridge, self.lane = bridge, lane
        self.cancelled = False

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def post(self, receiver: Callable[..., object], *arguments: Any) -> None:
        """Call `receiver` on the window's thread."""
        self._bridge._posted.emit((self, partial(receiver, *arguments)))

    def call(self, receiver: Callable[..., object], *arguments: Any) -> None:
        """As `post`, but wait until it has run, and raise the `CsliError` that it raises."""
        done, errors = threading.Event(), []

        def run() -> None:
            try:
                receiver(*arguments)
            except CsliError as error:
                errors.append(error)
            finally:
                done.set()

        self.post(run)
        while not done.wait(0.05):
            self.check()
        if errors:
            raise errors[0]

    def progress(self, doing: str, fraction: float) -> None:
        self.check()
        self.post(self._bridge.report, self.lane, doing, fraction)


class Bridge(QObject):
    """Each lane has a thread of its own, and in each the latest job wins."""

    failed = Signal(str)
    refused = Signal(object)
    """Follows `failed` with the error itself, when a job raised one."""
    activity_changed = Signal()
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.activity: dict[str, tuple[str, float]] = {}
        """What each lane last reported, until its job ends."""
        self._workers: dict[str, ThreadPoolExecutor] = {}
        self._tasks: dict[str, Task] = {}
        self._writer = ThreadPoolExecutor(1, "csli-writing")
        self._closed = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        sys.setswitchinterval(_SWITCH_INTERVAL)
        # Collected on a worker, a Qt object could be destroyed there.
        gc.disable()
        self._collections = 0
        self._collector = QTimer(self, interval=500)
        self._collector.timeout.connect(self._collect)
        self._collector.start()

    def submit(self, lane: str, job: Callable[[Task], None]) -> None:
        if self._closed:
            return
        self.cancel(lane)
        if lane not in self._workers:
            self._workers[lane] = ThreadPoolExecutor(
                1, f"csli-{lane}", work_ahead if lane in _AHEAD else None
            )
        task = self._tasks[lane] = Task(self, lane)
        self._workers[lane].submit(self._run, task, job)

    def save(self, job: Callable[[Task], None]) -> None:
        """Write a file. Neither a later job nor quitting drops this one."""
        self._writer.submit(self._run, Task(self, "writing"), job)

    def cancel(self, *lanes: str) -> None:
        for lane in lanes:
            if task := self._tasks.pop(lane, None):
                task.cancelled = True
                self.activity.pop(lane, None)
                self.activity_changed.emit()

    def is_busy(self, *lanes: str) -> bool:
        """Whether any of these lanes has a job; with none named, whether any lane has."""
        return any(lane in self._tasks for lane in lanes or self._tasks)

    def report(self, lane: str, doing: str, fraction: float) -> None:
        self.activity[lane] = (doing, fraction)
        self.activity_changed.emit()

    def shutdown(self) -> None:
        self._closed = True
        self.cancel(*self._tasks)
        for worker in self._workers.values():
            worker.shutdown(cancel_futures=True)
        self._writer.shutdown()
        self._collector.stop()
        gc.unfreeze()
        gc.enable()

    def _run(self, task: Task, job: Callable[[Task], None]) -> None:
        try:
            task.check()
            job(task)
        except Cancelled:
            pass
        except CsliError as error:
            task.post(self.failed.emit, str(error))
            task.post(self.refused.emit, error)
        except Exception as error:
            task.post(sys.excepthook, type(error), error, error.__traceback__)
        task.post(self.cancel, task.lane)

    def _deliver(self, message: tuple[Task, Callable[[], object]]) -> None:
        task, call = message
        if not task.cancelled and not self._closed:
            call()

    def _collect(self) -> None:
        # A burst this large is a library being imported. It lives for good, and walking it
        # again and again would stall the window.
        if gc.get_count()[0] > 20_000 and self.is_busy("source", "import"):
            gc.freeze()
        self._collections += 1
        gc.collect(1 if self._collections % 20 else 2)
