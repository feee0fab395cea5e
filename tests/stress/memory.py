"""Memory stays flat over 1,000 pictures, in a batch and in the window."""

import os
import time
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

import csli

PICTURES = 1000
MOST_GROWTH = 50
"""In MiB, from the second quarter of the run to the last."""


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def write_pictures(folder, count):
    """All different, and of many shapes, since the networks allocate by shape."""
    folder.mkdir()
    photographs, chance = (
        (data.chelsea(), data.astronaut(), data.coffee()),
        np.random.default_rng(0),
    )
    for number in range(round(count)):
        size = tuple(chance.integers(300, 900, 2).tolist())
        Image.fromarray(photographs[number % 3]).resize(size).save(folder / f"{number}.jpg")
    return folder


def require_flat(sizes):
    _, early, _, late = map(np.median, np.array_split(sizes, 4))
    print(f"{len(sizes)} pictures: {early:.0f} MiB in the second quarter, {late:.0f} in the last")
    assert late - early < MOST_GROWTH


def check_batch(folder, share):
    pictures, sizes = write_pictures(folder / "pictures", PICTURES * share), []

    class Watched(csli.Pipeline):
        def analyse(self, *arguments, **options):
            sizes.append(resident())
            return super().analyse(*arguments, **options)

    csli.segment_files(Watched(), [pictures], folder / "out.json")
    require_flat(sizes)


def check_window(folder, share):
    """Each picture is opened, gets its objects and is marked done, without the networks' wait.

    The objects come from a file of scored masks; the batch check covers the networks.
    """
    from PySide6.QtCore import QEvent
    from PySide6.QtWidgets import QApplication

    from csli.data.pictures import picture_shape
    from csli.data.rasterize import capsule
    from csli.engine.config import SourceChoice
    from csli.io.formats.coco_writer import write_results
    from csli_gui.app.main_window import MainWindow
    from csli_gui.tasks import Lane

    def scored(path):
        shape = picture_shape(path)
        bars = [capsule((30, 25 * n), (250, 25 * n), 10 + n, shape) for n in range(1, 11)]
        return path.name, csli.Annotation(shape, tuple(csli.Object("bar", m, 0.9) for m in bars))

    pictures, sizes = write_pictures(folder / "pictures", PICTURES * share), []
    write_results(folder / "masks.json", [csli.Category("bar")], map(scored, pictures.iterdir()))
    application, window = (
        QApplication([]),
        MainWindow(SourceChoice(proposals=folder / "masks.json")),
    )
    context = window.context
    window.show()
    context.projects.open(pictures)
    for index in range(round(PICTURES * share)):
        while not context.current.analysis or context.tasks.is_busy(
            Lane.INFERENCE, Lane.EARLIER_ROUNDS
        ):
            application.processEvents()
            time.sleep(0.002)
        assert context.navigation.index == index and context.document.sheet.objects
        # An event loop would do this by itself.
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        application.processEvents()
        sizes.append(resident())
        window.commands["done"].trigger()
    window.close()
    require_flat(sizes)
