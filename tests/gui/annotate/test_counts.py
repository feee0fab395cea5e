"""Fixing a class's count."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from user import LEFT

from csli_gui.annotate.count_panel import CountPanel


def colour_at(user, row, column):
    place = user.canvas.position_of(row, column) * user.canvas.devicePixelRatioF()
    return user.canvas.grab().toImage().pixelColor(place.toPoint())


def test_from_opening_a_picture_to_a_changed_count(launch, photos):
    user = launch()
    user.choose_file("open", photos / "1 both.png")
    user.wait(lambda: user.canvas.image)
    user.settle()
    assert user.found == ["cat", "person"]
    on_cat = colour_at(user, 60, 160)
    user.press("V")
    bare = colour_at(user, 60, 160)
    user.press("V")
    assert on_cat != bare

    rows = user.part(CountPanel).rows
    QTest.keyClick(rows["cat"].count, Qt.Key.Key_Down)
    assert user.settle().found == ["person"]
    assert colour_at(user, 60, 160) == bare and not rows["cat"].automatic.isChecked()

    QTest.keyClick(rows["person"].count, Qt.Key.Key_Up)
    assert user.settle().found == ["person", "person"]
    for name in ("cat", "person"):
        QTest.mouseClick(rows[name].automatic, LEFT)
    assert user.settle().found == ["cat", "person"]
    next(
        action for action in user.part(CountPanel).menu.actions() if action.text() == "bottle"
    ).trigger()
    assert "bottle" in user.settle().found


def test_a_count_that_cannot_be_met_is_said(launch, photos):
    user = launch(photos / "2 cat.png").settle()
    user.part(CountPanel).rows["cat"].count.setValue(500)
    assert "of the 500 cat" in user.settle().notice
