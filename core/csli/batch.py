"""Segmenting many files into one COCO file."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from csli.analysis import Source
from csli.dataset import Annotation, category_index
from csli.errors import CsliError
from csli.files import require_writable
from csli.formats.coco import write_coco
from csli.inference.constraints import Constraints
from csli.inference.run import last_step
from csli.inference.settings import Settings
from csli.pictures import find_pictures
from csli.progress import Progress, silent, track


@dataclass
class BatchReport:
    pictures: int = 0
    objects: int = 0
    failures: list[str] = field(default_factory=list)
    """One message for each picture that was left out."""
    shortfalls: list[str] = field(default_factory=list)
    """One message for each fixed count that could not be met."""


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


def segment_files(
    source: Source,
    inputs: Sequence[Path | str],
    out: Path | str,
    constraints: Constraints | None = None,
    settings: Settings | None = None,
    progress: Progress = silent,
) -> BatchReport:
    """A bad picture does not stop the rest. If none can be read, `out` is left as it is."""
    pictures = named_pictures(inputs)
    require_writable(Path(out))
    for name in constraints.counts if constraints else ():
        category_index(source.categories, name)
    report = BatchReport()

    def results() -> Iterator[tuple[str, Annotation]]:
        for name, path in track(list(pictures.items()), "Segmenting", progress):
            try:
                analysis = source.analyse(path)
            except CsliError as error:
                report.failures.append(str(error))
                continue
            step = last_step(analysis.steps(constraints, settings))
            objects = analysis.objects(step)
            report.pictures += 1
            report.objects += len(objects)
            report.shortfalls += [f"{path}: {message}" for message in step.shortfalls()]
            height, width = analysis.picture.shape[:2]
            yield name, Annotation((height, width), tuple(objects.values()))
        if not report.pictures:
            others = len(report.failures) - 1
            raise CsliError(report.failures[0] + (f" (and {others} more failed)" if others else ""))

    write_coco(out, source.categories, results())
    return report
