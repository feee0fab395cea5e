"""Each limit, just within and just beyond. Beyond it, the refusal is quick and names the limit."""

import json
import os
import time

import numpy as np
from commands import csli as run
from commands import succeeds
from PIL import Image

import csli
from csli.utils.files import cache_folder

QUICK_SECONDS = 15


def refused(limit, *arguments):
    start = time.process_time()
    status, said = run(*arguments)
    assert status != 0 and "limit" in said and limit in said, said
    assert time.process_time() - start < QUICK_SECONDS, "the refusal was slow"


def write_coco(folder, objects, classes):
    Image.new("RGB", (1000, 1000)).save(folder / "a.png")
    corners = [(n % 100 * 10, n // 100 % 100 * 10) for n in range(objects)]
    squares = [[[x, y, x + 8, y, x + 8, y + 8, x, y + 8]] for x, y in corners]
    document = {
        "images": [{"id": 1, "file_name": "a.png", "height": 1000, "width": 1000}],
        "categories": [{"id": n + 1, "name": f"class {n}"} for n in range(classes)],
        "annotations": [
            {"id": n, "image_id": 1, "category_id": n % classes + 1, "segmentation": square}
            for n, square in enumerate(squares)
        ],
    }
    (folder / "in.json").write_text(json.dumps(document))
    return folder / "in.json"


def through_formats_and_a_project(path, objects):
    for to in ("yolo", "labelme", "masks", "coco-panoptic"):
        succeeds("convert", path, path.parent / f".{to}", "--to", to)
        [sample] = csli.read_dataset(path.parent / f".{to}").samples
        assert len(sample.annotation().objects) == objects, to
    with csli.Project(path.parent) as project:
        csli.import_annotations(project, csli.read_dataset(path))
        assert len(project.sheet("a.png").objects) == objects


def check_picture_size(folder, share):
    from skimage import data

    cat = Image.fromarray(data.chelsea())
    cat.resize((20_000, 10_000), Image.Resampling.NEAREST).save("within.jpg")
    Image.new("1", (20_000, 10_001)).save("beyond.png")
    refused("200 megapixels", "segment", "beyond.png", "--out", "beyond.json")
    succeeds("segment", "within.jpg", "--out", "within.json")
    assert json.loads((folder / "within.json").read_text())["annotations"]


def check_annotation_file_size(folder, share):
    """The file is filled with white space; docs/formats.md says what real content costs."""
    path = write_coco(folder, 1, 1)
    with path.open("ab") as file:
        while missing := (2 << 30) - file.tell():
            file.write(b" " * min(missing, 1 << 24))
    succeeds("convert", path, "within.csv", "--to", "csv")
    os.truncate(path, (2 << 30) + 1)
    refused("2 GiB", "convert", path, "beyond.csv", "--to", "csv")


def check_objects(folder, share):
    refused("10,000", "convert", write_coco(folder, 10_001, 1), "beyond.csv", "--to", "csv")
    through_formats_and_a_project(write_coco(folder, 10_000, 1), 10_000)


def check_classes(folder, share):
    refused("2000", "convert", write_coco(folder, 1, 2001), "beyond.csv", "--to", "csv")
    through_formats_and_a_project(write_coco(folder, 2000, 2000), 2000)


def check_pictures_in_a_project(folder, share):
    for part in range(100):
        (place := folder / str(part)).mkdir()
        Image.new("RGB", (8, 8)).save(first := place / "0.png")
        for number in range(1, 10_000):
            os.link(first, f"{place}/{number}.png")
    with csli.Project(folder) as project:
        assert len(project.scan()) == 1_000_000
        os.link(first, "one more.png")
        try:
            project.scan()
        except csli.CsliError as error:
            assert "limit of 1,000,000" in str(error)
        else:
            raise AssertionError("1,000,001 pictures were accepted")


def check_cache_size(folder, share):
    """Sparse files stand in for the older entries."""
    from csli.io.cache import DiskCache

    os.environ["CSLI_CACHE"] = str(folder)
    cache = DiskCache()
    cache.fetch("first", lambda: np.zeros(1))
    older = [cache.folder / f"{number}.npz" for number in range(5119)]
    for age, path in enumerate(older):
        path.touch()
        os.truncate(path, 1 << 20)
        os.utime(path, (age, age))
    cache.fetch("within", lambda: np.zeros(1 << 19, np.uint8))
    assert all(path.exists() for path in older)
    cache.fetch("beyond", lambda: np.zeros(1 << 20, np.uint8))
    assert [path for path in older if not path.exists()] == older[:1]
    assert sum(path.stat().st_size for path in cache_folder().rglob("*.npz")) <= 5 << 30
