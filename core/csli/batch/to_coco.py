"""Segmenting many files into one COCO file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from csli.analysis import Source
from csli.batch.job import Recipe
from csli.batch.journal import open_journal
from csli.batch.report import BatchReport
from csli.batch.workers import Workers
from csli.dataset import Annotation, category_index
from csli.errors import CsliError
from csli.files import atomic_write, read_json, require_writable
from csli.formats.coco_writer import write_coco
from csli.formats.writing import unique_stems
from csli.inference.constraints import Constraints
from csli.inference.settings import Settings
from csli.overlays import overlay_folder
from csli.pictures import find_pictures
from csli.progress import Progress, silent, track


def named_pictures(inputs: Sequence[Path | str]) -> dict[str, Path]:
    """The pictures in files and folders, by their paths from the folder that holds them all."""
    given = [Path(path) for path in inputs]
    absolute = {Path(os.path.abspath(p)): p for path in given for p in find_pictures(path)}  # noqa: PTH100
    folders = [os.path.abspath(path if path.is_dir() else path.parent) for path in given]  # noqa: PTH100
    try:
        root = Path(os.path.commonpath(folders))
    except ValueError as error:
        raise CsliError("the pictures are on different drives; segment each drive apart") from error
    return {full.relative_to(root).as_posix(): path for full, path in absolute.items()}


def _require_replaceable(out: Path) -> None:
    """Earlier results may be replaced, but annotations with no scores are somebody's work."""
    is_work = False
    with suppress(CsliError, LookupError, TypeError):
        is_work = any("score" not in entry for entry in read_json(out)["annotations"])
    if is_work:
        raise CsliError(f"{out}: holds annotations, not earlier results; choose another name")


def segment_files(
    source: Source,
    inputs: Sequence[Path | str],
    out: Path | str,
    constraints: Constraints | None = None,
    settings: Settings | None = None,
    progress: Progress = silent,
    workers: Workers | None = None,
    overlays: Path | None = None,
) -> BatchReport:
    """A bad picture does not stop the rest. If none can be read, `out` is left as it is.

    After an interruption, the same call carries on where that one stopped.
    """
    pictures, out, report = named_pictures(inputs), Path(out), BatchReport()
    require_writable(out)
    _require_replaceable(out)
    recipe = Recipe(
        source, constraints or Constraints(), settings or Settings(), overlays is not None
    )
    for name in recipe.constraints.counts:
        category_index(source.categories, name)
    stems = dict(zip(pictures, unique_stems(list(pictures)), strict=True))
    overlays = overlays and overlay_folder(overlays)
    with open_journal(out, f"{recipe.digest} {overlays}") as journal:
        stamps = {name: journal.stamp(path) for name, path in pictures.items()}
        waiting = [name for name in pictures if journal.find(stamps[name]) is None]
        report.resumed = len(pictures) - len(waiting)
        with closing(
            (workers or Workers()).run(recipe, (pictures[name] for name in waiting))
        ) as outcomes:
            for name, outcome in zip(track(waiting, "Segmenting", progress), outcomes, strict=True):
                if outcome.failure:
                    report.add(pictures[name], outcome)
                    continue
                if overlays:
                    with atomic_write(overlays / f"{stems[name]}.jpg") as file:
                        file.write(outcome.overlay)
                journal.note(stamps[name], outcome)
        if len(report.failures) == len(pictures):
            others = len(report.failures) - 1
            raise CsliError(report.failures[0] + (f" (and {others} more failed)" if others else ""))

        def results() -> Iterator[tuple[str, Annotation]]:
            for name, path in pictures.items():
                if outcome := journal.find(stamps[name]):
                    report.add(path, outcome)
                    yield name, Annotation(outcome.shape, tuple(outcome.objects()))

        write_coco(out, source.categories, results())
    return report
