import re
from pathlib import Path


def test_the_python_examples_run(photos, monkeypatch, capsys):
    page = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(photos.parent)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    output = capsys.readouterr().out
    assert "Labelling: 2 objects" in output and "'small':" in output and "'F1': 100.0" in output
