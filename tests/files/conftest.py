import pytest

from selfknow.cli import report
from support.experiment import Experiment


@pytest.fixture
def experiment(tmp_path, monkeypatch, capsys):
    """The experiment in a fresh folder. Reports are not rendered; `shown` has what would be."""
    monkeypatch.chdir(tmp_path)
    made = Experiment(tmp_path, capsys)
    monkeypatch.setattr(report, "render", lambda jobs, *_, **__: made.shown.update({j.name: j.run for j in jobs}))
    monkeypatch.setattr(report, "write_index", lambda *_: "index.html")
    return made
