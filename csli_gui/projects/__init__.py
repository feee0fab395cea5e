"""Opening a project, getting annotations in and out of it, and recovering when something fails."""

from functools import partial

from csli.utils.files import PICTURE_SUFFIXES
from csli.workflows.convert import WRITERS
from csli_gui.projects.conflicts import ConflictDialog
from csli_gui.projects.dialogs import ANNOTATIONS, ProjectDialogs
from csli_gui.projects.import_export import ImportExport
from csli_gui.projects.recent import RecentMenu
from csli_gui.projects.recovery import Recovery
from csli_gui.shell import Command, Context

_PICTURES = f"Pictures ({' '.join(f'*{suffix}' for suffix in PICTURE_SUFFIXES)});;All files (*)"


def install(c: Context) -> None:
    projects, document, add = c.projects, c.document, c.commands.add
    exchange = ImportExport(c.tasks, projects, document, c.labels, c.ask_path.inputs)
    dialogs = ProjectDialogs(projects, document, c.current, exchange, c.ask_path)
    exchange.reported.connect(lambda message: c.notice.say(message, lasting=True))
    exchange.would_replace.connect(lambda path, format: dialogs.confirm_export(path, format))
    exchange.conflicted.connect(
        lambda found: ConflictDialog(c.window, c.tasks, document, found).open()
    )
    recovery = Recovery(c.notice, dialogs)
    c.tasks.failed.connect(recovery.report_failure)
    c.labels.finished.connect(recovery.report_labels)
    c.model.choice_changed.connect(recovery.check_picture)

    # fmt: off
    add("File", 0,
        Command("open", "Open a picture…", "Ctrl+O", partial(c.ask_path, "Open a picture", _PICTURES, projects.open)),
        Command("open_folder", "Open a folder…", "Ctrl+Shift+O", dialogs.open_folder),
        Command("open_annotations", "Open an annotation file…", "", partial(c.ask_path, "Open annotations", ANNOTATIONS, projects.open)))
    c.commands.insert("File", 1, RecentMenu(projects, c.preferences, c.window).menuAction())
    add("File", 2,
        Command("demo", "Open the demo", "", projects.open_demo),
        Command("restore", "Restore a backup…", "", dialogs.restore_backup, lambda: projects.path))
    add("File/Import", 20,
        Command("import_file", "An annotation file or a project…", "Ctrl+I", partial(dialogs.import_annotations, ANNOTATIONS), lambda: document.project),
        Command("import_folder", "A folder of annotations…", "", partial(dialogs.import_annotations, None), lambda: document.project))
    add("File/Export", 21, *(Command(f"export_{name}", f"{writer.title}…", "", partial(dialogs.export_annotations, name), lambda: document.project) for name, writer in WRITERS.items()))
