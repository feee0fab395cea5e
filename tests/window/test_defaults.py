"""What a new user does first gives what they meant, and loses nothing."""

import json

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from skimage import data
from user import LEFT

import csli
from csli import Annotation, Category, Dataset, Object, Project
from csli.data.dataset import Sample
from csli.engine.config import SourceChoice
from csli.project import edits
from csli.project.sheet import State
from csli.utils.files import PROJECT_FILE
from csli_gui.teaching.contact_sheet import ContactSheet
from scenes import SHAPE, box, draw, write_scored

COINS = ((54, 44), (52, 155), (125, 45))
LEFT_BOX, RIGHT_BOX = box(10, 50, 5, 45), box(10, 50, 55, 95)


@pytest.fixture
def user(launch, tmp_path):
    (tmp_path / "coins").mkdir()
    Image.fromarray(data.coins()).save(tmp_path / "coins/a.png")
    with Project(tmp_path / "coins") as project:
        for name in ("banana", "cart", "pottedplant"):
            project.classes.add(name)
    return launch(tmp_path / "coins", real_input=True).settle()


def type_class(user, text):
    user.press("Ctrl+K")
    user.enter(user.window.options.category, text)
    return user.editor.classes[user.editor.class_id].name


def outline(user, row, column):
    user.click(row, column)
    user.press("Return")
    user.wait(lambda: not user.window.toolbox.click.is_drawing)


def classes_of_coins(user):
    return [user.editor.classes[user.editor.sheet.object_at(*at).class_id].name for at in COINS]


@pytest.mark.real_input
def test_the_next_class_is_for_the_next_object_unless_one_was_selected(user):
    user.press("W")
    for name, coin in zip(("cup", "cake", "knife"), COINS, strict=True):
        type_class(user, name)
        outline(user, *coin)
    user.press("1", "B")
    user.drag((250, 20), (250, 40))
    user.press("2")
    assert classes_of_coins(user) == ["cup", "cake", "knife"] and "banana" in user.found
    user.press("S")
    user.click(*COINS[1])
    user.press("1", "Return", "3")
    assert classes_of_coins(user) == ["cup", "banana", "knife"]


@pytest.mark.real_input
def test_an_object_outlined_inside_another_is_kept_on_top(user):
    user.press("P")
    for corner in ((10, 10), (10, 200), (100, 200), (100, 10)):
        user.click(*corner)
    user.press("Return", "2", "W")
    [tray] = user.editor.sheet.objects
    outline(user, *COINS[0])
    assert user.settle().found == ["banana", "cart"]
    assert user.editor.sheet.object_at(*COINS[0]).id != tray.id
    assert user.editor.sheet.get(tray.id).mask.equals(tray.mask)


@pytest.mark.real_input
def test_typing_takes_the_match_and_a_new_class_is_a_choice(user):
    typed = [type_class(user, text) for text in ("bana", "CART", "plant")]
    assert typed == ["banana", "cart", "plant"]
    box = user.window.options.category
    for name, keys in (("car", [Qt.Key.Key_Down]), ("ban", [])):
        user.press("Ctrl+K")
        QTest.keyClicks(box, name)
        assert box.offers.isVisible() and box.offers.item(1).text() == f"Add the class “{name}”"
        for key in keys:
            QTest.keyClick(box, key)
        held = Qt.KeyboardModifier.NoModifier if keys else Qt.KeyboardModifier.ShiftModifier
        QTest.keyClick(box, Qt.Key.Key_Return, held)
    assert [entry.name for entry in user.editor.classes.values()][3:] == ["plant", "car", "ban"]


def noise_pictures(folder, count):
    folder.mkdir()
    for number in range(count):
        pixels = np.random.default_rng(number).integers(0, 255, (*SHAPE, 3), np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.png")
    return [f"{number}.png" for number in range(count)]


@pytest.mark.parametrize(
    ("corrected", "misses", "ticked"), [(2, 0, False), (9, 0, True), (9, 2, False)]
)
def test_the_contact_sheet_ticks_only_on_a_good_record(launch, tmp_path, corrected, misses, ticked):
    names = noise_pictures(tmp_path / "in", 11)
    scored = write_scored(tmp_path / "s.json", {name: [("cat", LEFT_BOX, 0.99)] for name in names})
    with Project(tmp_path / "in") as project:
        csli.prelabel(csli.ImportedProposals(scored), project)
        for place, name in enumerate(names[:corrected]):
            if place < misses:
                draw(project, name, RIGHT_BOX)
            project.edit(name, "Done", edits.mark_done)
    user = launch(tmp_path / "in", SourceChoice(proposals=scored)).settle()
    user.press("Ctrl+R")
    [sheet] = user.window.findChildren(ContactSheet)
    user.wait(lambda: sheet.tiles[1].sheet)
    assert [tile.tick.isChecked() for tile in sheet.tiles[:2]] == [ticked] * 2
    assert f"{corrected - misses} of its last {corrected} sure" in sheet.label.text()
    sheet.close()


@pytest.fixture
def labelled(tmp_path):
    annotation = Annotation(SHAPE, (Object("leaf", LEFT_BOX),))
    samples = [
        Sample(name, tmp_path / "set" / name, frozenset({"train"}), lambda: annotation)
        for name in noise_pictures(tmp_path / "set", 60)
    ]
    csli.write_dataset(
        Dataset((Category("leaf"),), tuple(samples)), tmp_path / "set/a.json", "coco"
    )
    return tmp_path / "set"


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_data_set_opens_on_its_labels_and_one_edit_keeps_them_all(launch, labelled, interrupted):
    user = launch(labelled).settle()
    user.press("D")
    assert user.settle().found == ["leaf"] and user.editor.sheet.objects[0].mask.equals(LEFT_BOX)
    assert set(user.session.library.states.values()) == {State.DONE}
    assert not (labelled / PROJECT_FILE).exists(), "looking leaves no file"
    user.editor.paint("Paint", RIGHT_BOX, True)
    if interrupted:
        user.window.close()
        with pytest.raises(csli.CsliError, match="not all in the project yet"):
            csli.read_dataset(labelled)
        user = launch(labelled)
    user.settle().window.close()
    counts = [len(sample.annotation().objects) for sample in csli.read_dataset(labelled).samples]
    assert counts == [1, 2] + [1] * 58


def test_a_models_results_never_become_labels_unasked(launch, tmp_path):
    names = noise_pictures(tmp_path / "in", 1)
    write_scored(tmp_path / "in/found.json", {names[0]: [("leaf", LEFT_BOX, 0.9)]})
    user = launch(tmp_path / "in").settle()
    assert "leaf" not in user.found and "ground truth" in user.notice
    QTest.mouseClick(user.window.notice.buttons["Make them my own work"], LEFT)
    assert user.settle().found == ["leaf"]


def test_no_dialog_replaces_a_picture_or_an_input_and_other_files_only_when_asked(launch, labelled):
    user = launch(labelled / "a.json").settle()
    (labelled / "notes.json").write_text("[]")
    before = {path: path.read_bytes() for path in labelled.iterdir()}
    for command, name in (
        *(("export_view", "0.png"), ("save_settings", "a.json")),
        *(("export_coco", "a.json"), ("save_model", PROJECT_FILE)),
    ):
        user.window.notice.dismiss()
        user.choose_file(command, labelled / name)
        assert "never replaced" in user.settle().notice, command
    assert all(path.read_bytes() == content for path, content in before.items())
    user.choose_file("save_settings", labelled / "notes.json")
    user.answer("Replace")
    assert "beta" in json.loads((labelled / "notes.json").read_text())
    user.choose_file("export_view", view := labelled / "view.png")
    user.wait(view.exists)
    first = view.read_bytes()
    user.choose_file("export_window", view)
    user.wait(lambda: view.read_bytes() != first)
