"""How long the window takes to learn from one more done picture, and how long it stalls meanwhile.

    python benchmarks/teaching.py DATASET [--sizes 10 500] [--quick]

The peer is one pass of DINOv2 over a picture. `--quick` studies only 25 pictures and stands their
lessons in for the rest, which changes what is learned but not how long that takes.
"""

import argparse
import shutil
import statistics
import time
from dataclasses import replace

import csli
from csli.networks.dino import Dino
from csli.project import edits
from csli.project.sheet import State
from csli.workflows.online_training import OnlineTrainer
from csli.workflows.training_set import training_set
from csli_gui.models.trainer import Trainer
from driver import driven_window

ROUNDS = 3
_STUDIED_WHEN_QUICK = 25


def make_project(folder, dataset, size, quick):
    """`size` done pictures, after a few that lack only the mark."""
    folder.mkdir()
    distinct = dataset.limited(ROUNDS + (_STUDIED_WHEN_QUICK if quick else size)).samples
    waiting, done = distinct[:ROUNDS], distinct[ROUNDS:]
    samples = []
    for number, sample in enumerate([*waiting, *(done[n % len(done)] for n in range(size))]):
        path = shutil.copyfile(sample.path, folder / f"{number}{sample.path.suffix}")
        samples.append(replace(sample, name=path.name, path=path, splits=frozenset()))
    with csli.Project(folder) as project:
        csli.import_annotations(project, replace(dataset, samples=tuple(samples)))
        for sample in samples[:ROUNDS]:
            project.edit(sample.name, "Reopen", edits.ask_engine)
        stand_in_lessons(project, len(done))


def stand_in_lessons(project, distinct):
    """Copies of a picture get copies of its lesson."""
    trainer, pipeline, studied = OnlineTrainer(project), csli.Pipeline(), {}
    for material in training_set(project).pictures:
        number = int(material.name.partition(".")[0])
        original = number if number < ROUNDS else ROUNDS + (number - ROUNDS) % distinct
        if original in studied:
            shutil.copyfile(studied[original], trainer.lesson_path(material))
        else:
            trainer.study(pipeline, material, True)
            studied[original] = trainer.lesson_path(material)


def measure(driver, folder):
    window = driver.window
    context, trainer = window.context, window.findChild(Trainer)
    context.model.learns, context.prefetcher.refines = True, False

    def is_at_rest():
        return not (trainer.is_busy or context.tasks.is_busy()) and context.prefetcher.is_idle

    context.projects.open(folder)
    driver.until(lambda: context.projects.names)
    context.navigation.go_to(0)
    times, stalls = [], []
    for _ in range(ROUNDS):
        driver.until(lambda: context.current.analysis and trainer.update and is_at_rest())
        before, name = context.model.learned, context.current.name
        driver.longest_stall()
        mark_done = window.commands["done"].trigger
        times.append(driver.time(mark_done, lambda b=before: context.model.learned is not b))
        stalls.append(driver.longest_stall())
        assert context.projects.states[name] is State.DONE
    return statistics.median(times), max(stalls)


def peer_seconds(picture):
    dino, times = Dino(), []
    for _ in range(4):
        start = time.perf_counter()
        dino.describe(picture)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 500])
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()
    dataset = csli.read_dataset(arguments.dataset)
    peer = peer_seconds(csli.read_picture(dataset.samples[0].path))
    with driven_window() as (driver, scratch):
        for size in arguments.sizes:
            make_project(scratch / str(size), dataset, size, arguments.quick)
            seconds, stall = measure(driver, scratch / str(size))
            print(
                f"Update at {size:4} pictures {seconds:6.2f} s {seconds / peer:6.1f} x peer   "
                f"longest stall {1e3 * stall:.0f} ms"
            )


if __name__ == "__main__":
    main()
