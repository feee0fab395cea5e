import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import csli
from csli import Project
from csli.errors import Cancelled
from csli.project import edits
from csli.project.sheet import State


def objects_in(path):
    return [
        (a["image_id"], a["category_id"], a["segmentation"])
        for a in json.loads(path.read_text())["annotations"]
    ]


@pytest.fixture
def local(pipeline, photos, tmp_path):
    """Six pictures, and their objects from a plain run."""
    shutil.copytree(photos, tmp_path / "more")
    (tmp_path / "more").rename(photos / "more")
    csli.segment_files(pipeline, [photos], tmp_path / "local.json")
    return objects_in(tmp_path / "local.json")


def test_an_interrupted_run_resumes_and_redoes_a_changed_picture(pipeline, photos, local, tmp_path):
    out = tmp_path / "out.json"

    def interrupt(task, fraction):
        if fraction >= 0.5:
            raise Cancelled

    with pytest.raises(Cancelled):
        csli.segment_files(pipeline, [photos], out, progress=interrupt)
    assert not out.exists()
    (photos / "2 cat.png").touch()
    assert csli.segment_files(pipeline, [photos], out).resumed == 2
    assert objects_in(out) == local and not list(tmp_path.glob(".*"))


def test_several_processes_give_the_same_objects_and_overlays(cli, photos, local, tmp_path):
    out, overlays = tmp_path / "out.json", photos / "overlays"
    assert cli("segment", photos, "--out", out, "--jobs", 2, "--overlays", overlays)[0] == 0
    assert objects_in(out) == local and len(list(overlays.glob("*.jpg"))) == 6
    assert len(csli.pictures.find_pictures(photos)) == 6
    assert "holds other files" in cli("segment", photos, "--out", out, "--overlays", photos)[2]


def test_a_cluster_gives_the_same_objects_though_a_worker_is_killed(photos, local, tmp_path):
    def start(*arguments):
        command = [
            Path(sys.executable).with_name("dask"),
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += [
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            tmp_path / "scheduler.json",
        ]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    try:
        processes += [
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path)
            for _ in "ab"
        ]
        deadline = time.monotonic() + 60
        while not (tmp_path / "scheduler.json").exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        time.sleep(2)
        address = json.loads((tmp_path / "scheduler.json").read_text())["address"]

        def kill_one(task, fraction):
            if fraction > 0:
                processes[1].kill()

        workers = csli.Workers(scheduler=address)
        report = csli.segment_files(
            csli.Pipeline(lazily=True),
            [photos],
            tmp_path / "out.json",
            progress=kill_one,
            workers=workers,
        )
        assert processes[1].wait(5) < 0 and not report.failures
        assert objects_in(tmp_path / "out.json") == local
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_never_replace_annotations(cli, photos, tmp_path):
    out = tmp_path / "annotations.json"
    out.write_text(work := json.dumps({"annotations": [{"id": 1}]}))
    assert (
        "holds annotations" in cli("segment", photos, "--out", out)[2] and out.read_text() == work
    )


def test_prelabelling_proposes_only_where_the_user_has_not_been(cli, photos):
    with Project(photos) as project:
        project.edit("2 cat.png", "Done", edits.mark_done)
    assert "Wrote 3 objects in 2 pictures" in cli("segment", photos, "--project")[2]
    with Project(photos) as project:
        assert project.sheet("2 cat.png").objects == []
        sheet = project.sheet("1 both.png")
        assert (
            sheet.state is State.PROPOSED
            and [item.confirmed for item in sheet.objects] == [False] * 2
        )
    assert "Kept 2 pictures" in cli("segment", photos, "--project")[2]
