import numpy as np
import pytest
from PIL import Image

from csli import Project
from scenes import SHAPE


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "pictures"
    folder.mkdir()
    for seed, name in enumerate("abc"):
        pixels = np.random.default_rng(seed).integers(0, 255, (*SHAPE, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{name}.png")
    return folder


@pytest.fixture
def project(folder):
    with Project(folder) as project:
        project.classes.add("cat")
        project.classes.add("dog")
        yield project
