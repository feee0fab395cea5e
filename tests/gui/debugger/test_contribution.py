"""The demo of EM, and the view that sets inference against greedy selection."""

from csli_gui.debugger.why_panel import WhyPanel


def test_the_demo_shows_what_inference_adds_and_then_gives_the_model_back(launch, photos):
    user = launch()
    user.window.commands["em_demo"].trigger()
    user.wait(lambda: user.playback.is_complete)
    assert user.settle().found == ["banana", "orange", "orange"]
    assert user.titles[0] == "Inference: 3 objects" and user.titles[2].startswith("Different")
    user.click(280, 420, pane=0)
    assert user.titles[3].startswith("banana 1 comes from")
    assert "It is composed of" in user.part(WhyPanel).toPlainText()
    user.projects.open(photos)
    user.wait(lambda: user.document.sheet and user.document.sheet.objects)
    assert user.settle().found == ["cat", "person"]
