"""A newcomer's first hour, in a real JupyterLab that Chromium drives."""

import json
import re
import shutil
import threading

import pytest
from playwright.sync_api import expect

from selfknow import cli
from selfknow.records.store import Store
from support import browser, pages
from support.hosted import Hosted
from support.lab import Lab, serving
from support.project import ROOT

pytestmark = pytest.mark.xdist_group("lab")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    assert cli.main(["init", str(folder)]) == 0
    shutil.copytree(ROOT / "data/published", folder / "data/published")
    return folder


@pytest.fixture(scope="module")
def started(folder, tmp_path_factory):
    """The server, started on the file that `make lab` names, and a browser."""
    (opening,) = re.findall(r"jupyter lab (\S+)", (ROOT / "Makefile").read_text())
    with browser.chromium() as chromium, serving(folder, opening, tmp_path_factory.mktemp("lab")) as server:
        yield server, chromium.new_context(viewport=browser.DESKTOP), opening


@pytest.fixture
def lab(started):
    server, context, _ = started
    with context.new_page() as page:
        yield Lab(page, server)


def code_cells(path):
    return sum(cell["cell_type"] == "code" for cell in json.loads(path.read_text(encoding="utf-8"))["cells"])


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_tour_shows_the_recorded_study_and_writes_nothing(lab, started, folder):
    opening, before = folder / started[2], files_in(folder / "data")
    lab.open(opening.name)
    lab.run_all()
    shown = lab.wait_for_cell(code_cells(opening))
    assert "Nothing was asked" in shown
    assert "not clearly off" in shown
    assert lab.outputs.locator("img").count() == 1
    assert lab.outputs.locator(".sk-example mark.answer").count() == 1
    assert files_in(folder / "data") == before


def test_an_interrupted_run_says_so_and_resumes_and_reaches_the_scorecard(lab, folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert cli.main(["new", "11_mine"]) == 0
    path = folder / "notebooks/11_mine.ipynb"
    stuck, may_answer = threading.Event(), threading.Event()

    def fault(_):
        if len(server.paid) < 10 or may_answer.is_set():
            return None
        stuck.set()
        return "hang"

    def reply(messages):
        a, b = map(int, re.search(r"(\d+) × (\d+)", messages[-1]["content"]).groups())
        return f"Answer: {a * b if 'please' in messages[-1]['content'].lower() else 1}"

    with Hosted(reply, fault=fault) as server:
        edited = path.read_text().replace("simulated:calibrated", server.spec("compatible"))
        path.write_text(edited.replace("sizes = None", "sizes = [3]"))
        lab.open(path.name)
        lab.run_all()
        assert stuck.wait(300)
        lab.choose("Kernel", "Interrupt Kernel")
        shown = lab.wait_for_cell(code_cells(path))
        assert "The run is partial; run this again to resume it." in shown
        assert "Verdicts so far, from a partial run" in shown
        assert not re.search("UserWarning|Ctrl-C", shown)
        may_answer.set()
        lab.run_all()
        shown = lab.wait_for_cell(2 * code_cells(path))
        assert "partial" not in shown
        assert "Supported for mock-model" in shown
        assert len(server.paid) == len(Store(folder / "data/runs").replies) == 24
    lab.choose("File", "Save Notebook")
    expect(lab.page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
    lab.open("10_scorecard.ipynb")
    lab.run_all()
    lab.wait_for_cell(code_cells(folder / "notebooks/10_scorecard.ipynb"))
    expect(lab.outputs.locator(".sk-grid tr", has_text="The cue raises accuracy")).to_contain_text("supported")


def test_the_chat_form_loses_no_paste_and_takes_one_back(lab, folder):
    working = "I multiply by each digit in turn, and add up the partial products. " * 4
    first, second, corrected = (f"{working}\nAnswer: {number}" for number in range(3))
    asking = "import selfknow as sk\nsk.run('chat:mine', sk.multiplication(3, 3), data='data/chat');"
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    lab.open(pages.notebook(folder / "notebooks/chat.ipynb", asking, metadata=metadata).name)
    lab.run_all()
    form = lab.notebook.locator(".selfknow-form")
    box = form.locator("textarea")
    box.fill(first)
    form.get_by_role("button", name="Save and next").dblclick()
    expect(form).to_contain_text("Your last paste is saved. 1 saved in all")
    for paste, doubt in ((first, "word for word"), ("https://example.com/share/1", "only a link")):
        box.fill(paste)
        lab.press("Save and next")
        expect(form).to_contain_text(doubt)
    box.fill(second)
    for kept in ("", second):
        lab.press("Later")
        expect(box).to_have_value(kept)
    lab.press("Take back")
    expect(box).to_have_value(first)
    box.fill(corrected)
    lab.press("Save and next")
    expect(box).to_have_value(second)
    assert [record["reply"]["text"] for record in Store(folder / "data/chat").replies.values()] == [corrected]
    lab.choose("Kernel", "Restart Kernel…")
    lab.page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect(form.get_by_text("The kernel has restarted")).to_be_visible()

    lab.run_all()
    expect(form.get_by_text("The kernel has restarted")).to_be_hidden()
    box.fill(second)
    lab.press("Save and next")
    expect(form).to_contain_text("2 saved in all")
    form.locator("select").select_option(index=2)  # the paste from before the restart
    form.get_by_role("button", name="Take back").dblclick()
    expect(form).to_contain_text("Taken back")
    lab.press("Later")
    expect(form).to_contain_text("1 saved in all")
    assert [record["reply"]["text"] for record in Store(folder / "data/chat").replies.values()] == [second]
