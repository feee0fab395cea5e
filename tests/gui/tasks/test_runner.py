"""Lanes, and what is delivered of their jobs."""

import threading

import pytest
from PySide6.QtCore import QObject

from csli_gui.tasks import Lane, TaskRunner


@pytest.fixture
def tasks(qapp):
    tasks = TaskRunner(parent := QObject())
    yield tasks
    tasks.shutdown()
    parent.deleteLater()


def test_the_latest_job_wins_and_no_lane_waits_for_another(tasks, qtbot):
    held, results = threading.Event(), []
    tasks.run(Lane.TRAINING, lambda _: held.wait(30) and "overtaken", results.append)
    tasks.enqueue(Lane.TRAINING, lambda task: task.post(results.append, "kept"))
    tasks.run(Lane.TRAINING, lambda _: "latest", results.append)
    tasks.run(Lane.CLICK, lambda _: "click", results.append)
    qtbot.waitUntil(lambda: results == ["click"])
    held.set()
    qtbot.waitUntil(lambda: not tasks.is_busy())
    assert results == ["click", "kept", "latest"]
