"""Writing the project's model as a file."""

from functools import partial
from pathlib import Path

from csli.project.document import Document
from csli.project.project import Project
from csli.utils.errors import CsliError
from csli_gui.state import LabelImport, ModelState
from csli_gui.tasks import Lane, Task, TaskRunner
from csli_gui.widgets import Notice


def export_model(
    tasks: TaskRunner,
    document: Document,
    labels: LabelImport,
    model: ModelState,
    notice: Notice,
    path: Path,
) -> None:
    """What is saved includes the latest work, even if that is still to be learned."""
    again = partial(export_model, tasks, document, labels, model, notice, path)
    project, base = document.project, model.base
    if project is None or base is None or labels.delays_export(again):
        return
    if not project.has_file:
        raise CsliError("There is no model to save yet: confirm an object first.")

    def write(task: Task) -> str:
        from csli.workflows.online_training import OnlineTrainer
        from csli.workflows.training_set import HoldOut

        with Project(project.folder, project.path, read_only=True) as reader:
            finished = OnlineTrainer(reader).finished_model(base, HoldOut.IMPORTED, task.progress)
        finished.save(path)
        return f"Wrote {path}. It finds: {', '.join(c.name for c in finished.categories)}."

    tasks.run(Lane.EXPORT, write, notice.say)
