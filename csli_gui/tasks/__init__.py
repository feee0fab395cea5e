"""Work that runs off the window's thread."""

from csli_gui.tasks.lanes import Lane, Priority
from csli_gui.tasks.runner import Task, TaskRunner, timer
