"""Bringing annotations, or a colleague's project, into a project as the user's own work."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from csli.dataset import Annotation, Category, Dataset, Sample
from csli.errors import CsliError, DatasetError
from csli.exchange import project_at, read_annotations
from csli.formats.reading import NameIndex
from csli.formats.rle import encode_mask
from csli.masks import Mask
from csli.progress import Progress, silent, track
from csli.project.contents import as_dataset
from csli.project.history import Recorder
from csli.project.project import Project
from csli.project.sheet import Item, Sheet, State, new_id


@dataclass(frozen=True, eq=False)
class Conflict:
    """A picture that both sides changed. Nothing was done to it."""

    name: str
    mine: Sheet
    theirs: Sheet


@dataclass
class ImportReport:
    pictures: int = 0
    classes: list[str] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)


def match_samples(dataset: Dataset, folder: Path, names: Sequence[str]) -> dict[str, Sample]:
    """The sample for each of a folder's pictures: the same file, or else the name most like it."""
    index, known, matched = NameIndex(names), set(names), {}
    for sample in dataset.samples:
        own = (
            Path(os.path.relpath(sample.path, folder)).as_posix()
            if sample.path.anchor == folder.anchor
            else ""
        )
        options = [own] if own in known else index.matches(sample.name)
        if len(options) == 1 and options[0] not in matched:
            matched[options[0]] = sample
        else:
            cause = "fit more than one of yours" if options else "are not in your folder"
            dataset.notes[f"annotated pictures {cause}, and were left out"] += 1
    if not matched:
        raise DatasetError(f"none of the annotated pictures is in {folder}")
    return matched


def import_annotations(
    project: Project,
    source: Dataset | Path | str,
    names: Sequence[str] | None = None,
    progress: Progress = silent,
) -> ImportReport:
    """One step of the history. Pictures and classes match by name; no work is replaced."""
    if not isinstance(source, Dataset):
        place = project_at(Path(source))
        if place is None or place[1].resolve() == project.path.resolve():
            return import_annotations(project, read_annotations(Path(source)), names, progress)
        with Project(*place, read_only=True) as colleague:
            return import_annotations(
                project, as_dataset(colleague, unfinished_too=True), names, progress
            )
    matched, report = match_samples(source, project.folder, names or project.scan()), ImportReport()
    with project.step("Import annotations", of_classes=True) as recorder:
        classes = _class_ids(project, source.categories, recorder)
        last_ids = [0, 0]
        for name, sample in track(list(matched.items()), "Importing", progress):
            annotation = sample.annotation()
            if not (project.folder / name).is_file():
                source.notes["annotated pictures are not in your folder, and were left out"] += 1
                continue
            row = project.row(name)
            mine, theirs = project.store.load(row), _sheet(annotation, sample, classes)
            if mine.shape != theirs.shape:
                (height, width), (rows, columns) = mine.shape, theirs.shape
                raise CsliError(
                    f"{name}: is {width}×{height}, but its annotations are for {columns}×{rows}"
                )
            last_ids = [max(pair) for pair in zip(last_ids, _coco_ids(annotation), strict=True)]
            is_older = mine.version in annotation.extra.get("project", {}).get("earlier", ())
            if theirs.version in project.versions(row) or _look_alike(mine, theirs):
                continue
            if is_older or mine.state.is_untouched:
                project.store.save(recorder, row, mine, theirs)
                report.pictures += 1
            else:
                report.conflicts.append(Conflict(name, mine, theirs))
        _keep_header(project, source, last_ids)
    report.notes, report.classes = source.notes, [c.name for c in source.categories]
    return report


def _class_ids(
    project: Project, categories: Sequence[Category], recorder: Recorder
) -> dict[str, int]:
    known = {entry.name: entry.id for entry in project.classes.all()}
    for category in (c for c in categories if not c.extra.get("gone")):
        if category.name not in known:
            known[category.name] = project.classes.insert(recorder, category)
        if "coco" in category.extra:
            recorder.update(
                "classes", None, known[category.name], {"extra": json.dumps(category.extra)}
            )
    # An import's class numbers hold for exports, unless an earlier one has settled them.
    if not project.database.meta("exported classes"):
        order = [known[category.name] for category in categories if category.name in known]
        project.database.set_meta("exported classes", json.dumps(order))
    return known


def _sheet(annotation: Annotation, sample: Sample, classes: dict[str, int]) -> Sheet:
    items = [
        Item(classes[o.category], o.mask, score=o.score, extra=o.extra)
        for o in annotation.objects
        if o.mask.area
    ]
    # Outlines too thin to cover a pixel are kept aside, like boxes, to be exported again.
    asides = [*annotation.asides, *(item for item in annotation.objects if not item.mask.area)]
    extra = dict(annotation.extra)
    origin = extra.pop("project", {})
    extra["splits"] = sorted(sample.splits)
    extra["asides"] = [
        {"class": classes[o.category], "mask": encode_mask(o.mask), "extra": o.extra}
        for o in asides
    ]
    state, version = origin.get("state", State.DONE), origin.get("version") or new_id()
    return Sheet(
        annotation.shape,
        tuple(items),
        annotation.ignore,
        {},
        state,
        state is not State.DONE,
        "",
        extra,
        version,
    )


def _look_alike(mine: Sheet, theirs: Sheet) -> bool:
    def signature(sheet: Sheet) -> object:
        masks = [
            (0, sheet.ignore or Mask.empty(sheet.shape)),
            *((o.class_id, o.mask) for o in sheet.objects if o.confirmed),
        ]
        return sheet.state is State.DONE, sorted(
            (key, m.top, m.left, m.crop.shape, m.crop.tobytes()) for key, m in masks
        )

    return signature(mine) == signature(theirs)


def _coco_ids(annotation: Annotation) -> list[int]:
    def highest(*extras: Mapping[str, Any]) -> int:
        ids = (extra.get("coco", {}).get("id") for extra in extras)
        return max((key for key in ids if isinstance(key, int)), default=0)

    return [
        highest(annotation.extra),
        highest(*(o.extra for o in (*annotation.objects, *annotation.asides))),
    ]


def _keep_header(project: Project, dataset: Dataset, last_ids: list[int]) -> None:
    """What a COCO export needs so as to look like the file that came in."""
    kept = json.loads(project.database.meta("imported") or "{}")
    kept["coco"] = dataset.extra.get("coco", {}) | kept.get("coco", {})
    kept["last ids"] = [
        max(pair) for pair in zip(last_ids, kept.get("last ids", (0, 0)), strict=True)
    ]
    project.database.set_meta("imported", json.dumps(kept))
