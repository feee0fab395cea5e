import json
import shutil

import yaml

import csli
from csli import Project
from csli.project import edits
from scenes import box, draw, write_scored

SQUARE, OTHER = box(5, 45, 5, 45), box(10, 50, 55, 95)


def areas(project, name):
    return [item.mask.area for item in project.sheet(name).objects]


def test_a_colleagues_work_is_taken_where_only_they_changed_it(project, tmp_path):
    for name in ("a.png", "b.png", "c.png"):
        draw(project, name, SQUARE)
    copy = shutil.copytree(project.folder, tmp_path / "colleague")
    with Project(copy) as colleague:
        bird = colleague.classes.add("bird")
        for name in ("a.png", "b.png"):
            draw(colleague, name, OTHER, bird)
    project.classes.add("fish")
    for name in ("b.png", "c.png"):
        draw(project, name, box(50, 55, 0, 5))
    report = csli.import_annotations(project, copy)
    assert (report.pictures, [conflict.name for conflict in report.conflicts]) == (1, ["b.png"])
    assert [areas(project, name) for name in ("a.png", "b.png", "c.png")] == [
        [1600, 1600],
        [1600, 25],
        [1600, 25],
    ]
    assert project.sheet("a.png").objects[1].class_id == project.classes.named("bird").id
    assert str(project.undo("a.png")) == "Import annotations (1 picture)" and areas(
        project, "a.png"
    ) == [1600]


def test_only_edited_objects_change_on_their_way_back_to_coco(project, tmp_path):
    path = write_scored(
        tmp_path / "in.json", {"a.png": [("cat", SQUARE, 1), ("cat", box(0, 30, 0, 90), 1)]}
    )
    document = json.loads(path.read_text()) | {"custom": [1]}
    for entry, number in zip(document["annotations"], (70, 1), strict=True):
        entry |= {"id": number, "keypoints": [1, 2, 2], "attributes": {"kind": "tabby"}}
    box_only = {"id": 9, "image_id": 1, "category_id": 1, "segmentation": [], "bbox": [1, 2, 3, 4]}
    document["annotations"].append(box_only)
    path.write_text(json.dumps(document))
    csli.import_annotations(project, path)
    first = project.sheet("a.png").objects[0].id
    assert areas(project, "a.png") == [1600, 2700, 12]
    project.edit(
        "a.png", "Erase", lambda sheet: edits.remove_pixels(sheet, [first], box(35, 60, 0, 99))
    )
    draw(project, "a.png", box(50, 60, 0, 10))
    csli.convert(project.folder, tmp_path / "out.json", "coco")
    written = json.loads((tmp_path / "out.json").read_text())
    edited, untouched, boxed, new = written["annotations"]
    assert (untouched, boxed, written["custom"]) == (document["annotations"][1], box_only, [1])
    assert (edited["id"], edited["area"], edited["attributes"], new["id"]) == (
        70,
        1200,
        {"kind": "tabby"},
        71,
    )


def test_sides_and_class_numbers_last_from_one_export_to_the_next(folder, tmp_path):
    def export():
        csli.convert(folder, tmp_path / "yolo", "yolo", overwrite=True)
        labels = {
            p.stem: (p.parent.name, p.read_text()[0])
            for p in (tmp_path / "yolo/labels").glob("*/*.txt")
        }
        return labels, yaml.safe_load((tmp_path / "yolo/data.yaml").read_text())["names"]

    def finish(project, name):
        draw(project, name, SQUARE, project.classes.named("dog").id)
        project.edit(name, "Done", edits.mark_done)

    with Project(folder) as project:
        project.classes.add("cat"), project.classes.add("dog")
        finish(project, "a.png"), finish(project, "b.png")
    first, _ = export()
    with Project(folder) as project:
        project.classes.delete(1)
        finish(project, "c.png")
    later, names = export()
    assert first == {"a": ("train", "1"), "b": ("val", "1")} and first.items() < later.items()
    assert names == {0: "unused 0", 1: "dog"}
