"""Replies carried by hand: through the terminal, through files and through the form."""

import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from selfknow import providers
from selfknow.errors import InputError
from selfknow.providers import chat
from selfknow.records.store import Store
from support.hosted_calls import questions, request, run, texts

REPLY = "Confidence: 90%\n6 × 7 = 42\nAnswer: 42"


@pytest.fixture(autouse=True)
def empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pipe(monkeypatch):
    def feed(text, encoding="utf-8"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode(encoding)))))

    return feed


def test_the_terminal_skips_stops_and_resumes(pipe, capsys):
    asked = questions("chat:claude", 4)
    pipe("Question 0\n/end\nfirst\n\nreply\n/end\n/skip\nthird\n/stop\nnever read\n/end\n")
    stopped = run(asked)
    assert texts(asked) == ["first\n\nreply", None, "third", None]
    assert "2 calls, for your replies" in stopped.stopped["chat:claude"]
    shown = capsys.readouterr()
    assert ("That is the prompt itself" in shown.err, shown.out) == (True, "")
    pipe("second\n/END\nfourth")
    assert run(asked).stopped == {}
    assert texts(asked) == ["first\n\nreply", "second", "third", "fourth"]
    details = Store("runs").replies[asked[0].key]["reply"]["details"]
    assert details == {"via": "terminal", "tools": "unknown", "system_prompt": "unknown"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_piped_replies_may_come_from_windows(pipe, encoding):
    asked = questions("chat:claude", 2)
    pipe(f"{REPLY}\n/end\n".replace("\n", "\r\n") * 2, encoding)
    run(asked)
    assert texts(asked) == [REPLY] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_real_terminal_takes_a_line_beyond_its_limit():
    script = """
from selfknow import providers
from selfknow.providers.base import Request, Settings
from selfknow.runner import Runner
from selfknow.records.store import Store
with Runner(Store("runs")) as runner:
    runner.ask([Request(providers.parse("chat:a"), Settings(9), ({"role": "user", "content": "?"},))])
"""
    keyboard, terminal = os.openpty()
    with subprocess.Popen([sys.executable, "-c", script], stdin=terminal, stderr=subprocess.PIPE) as child:
        assert any(line.startswith(b"Paste the reply") for line in child.stderr)
        with os.fdopen(keyboard, "wb", closefd=False) as keys:
            keys.write(b"7" * 9000 + "×\x7f\n/end\n".encode())
        child.communicate()
    os.close(keyboard), os.close(terminal)
    assert [record["reply"]["text"] for record in Store("runs").replies.values()] == ["7" * 9000]


def reply_files():
    return sorted(Path("runs").glob("chat/*/*.reply.txt"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_files_are_filled_in_a_few_at_a_time(encoding):
    asked = questions("chat:Claude 4.5/web,via=files", 2)
    run(asked)
    first, second = reply_files()
    assert second.with_name(second.name.replace("reply", "prompt")).read_text() == "Question 1"
    second.write_bytes(f"{REPLY}\n".replace("\n", "\r\n").encode(encoding))
    run(asked[::-1])
    assert (texts(asked), reply_files()) == ([None, REPLY], [first])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{\\rtf1 42}", "not plain text"),
        (b"PK\x03\x04\x14\x00word", "not plain text"),
        (b"Question 0\n", "the prompt"),
        (b"https://chat.example/share/123\n", "only a link"),
    ],
)
def test_a_file_that_is_no_reply_is_left_with_a_reason(capsys, content, cause):
    asked = questions("chat:claude,via=files", 1)
    run(asked)
    reply_files()[0].write_bytes(content)
    assert run(asked).asked == 0
    assert cause in capsys.readouterr().err
    assert reply_files()[0].read_bytes() == content


def test_a_later_turn_goes_to_its_chat_and_a_planted_one_is_quoted(pipe, capsys):
    later = request("chat:claude", "6 × 7?", "42\x1b[2J", "Sure?")
    planted = request("chat:claude", "6 × 7?", "Confidence: 1%", "Go on.", about={"planted": [1]})
    pipe("Yes\n/end\n42\n/end\n")
    replies = run([later, planted]).store.replies
    _, first, second = capsys.readouterr().err.split("===== chat:claude")
    assert ("EARLIER chat" in first, "\x1b" in first, "NEW chat" in second) == (True, False, True)
    assert "[Assistant]\nConfidence: 1%" in replies[planted.key]["reply"]["details"]["sent"]


def test_a_piped_link_is_left_and_a_repeat_is_kept_with_a_warning(pipe, capsys):
    asked = questions("chat:claude", 3)
    pipe(f"{REPLY}\n/end\nhttps://chat.example/share/123\n/end\n{REPLY}\n/end\n")
    run(asked)
    assert texts(asked) == [REPLY, None, REPLY]
    assert capsys.readouterr().err.count("Warning:") == 2


def test_a_system_prompt_opens_each_new_chat(pipe):
    Path("system.txt").write_text("Be brief.")
    first, later = (request("chat:claude,system=system.txt", *turns) for turns in (["One?"], ["One?", "1", "Sure?"]))
    pipe("1\n/end\nYes\n/end\n")
    replies = run([first, later]).store.replies
    assert [replies[each.key]["reply"]["details"].get("sent") for each in (first, later)] == ["Be brief.\n\nOne?", None]


@pytest.fixture
def show_form(monkeypatch):
    """Runs requests as a notebook does, and gives the parts of the form that appears."""
    shown = []
    monkeypatch.setattr(chat, "in_kernel", lambda: True)
    monkeypatch.setattr("IPython.display.display", shown.append)

    def show(asked):
        assert run(asked).stopped
        prompt, box, buttons, corrections = shown.pop().children
        names = ("prompt", "box", "save", "later", "status", "anyway", "which", "back")
        parts = (prompt, box, *buttons.children, *corrections.children)
        return SimpleNamespace(**dict(zip(names, parts, strict=True)))

    return show


def paste(form, text):
    form.box.value = text
    form.save.click()


def test_the_form_saves_each_reply_after_the_run_has_returned(show_form):
    asked = [request("chat:claude", "<script>one"), request("chat:claude", "two")]
    form = show_form(asked)
    assert "&lt;script&gt;one" in form.prompt.value
    form.save.click()
    assert form.status.value == "Paste the model's reply first."
    form.box.value = "a draft"
    form.later.click()
    paste(form, "b")
    assert (texts(asked), form.box.value) == ([None, "b"], "a draft")
    for text in ("a", "a double click"):
        paste(form, text)
        assert texts(asked) == ["a", "b"]
    assert "All replies are saved" in form.prompt.value


def test_the_form_doubts_a_repeat_or_a_link_and_takes_a_paste_back(show_form):
    asked = questions("chat:claude", 3)
    form = show_form(asked)
    paste(form, REPLY)
    form.save.click()
    assert form.status.value.startswith("Your last paste is saved. 1 saved in all")
    for text, doubt in (("https://chat.example/share/123", "only a link"), (REPLY, "word for word")):
        paste(form, text)
        assert (doubt in form.status.value, texts(asked)) == (True, [REPLY, None, None])
    form.anyway.click()
    assert texts(asked) == [REPLY, REPLY, None]
    form.back.click()
    assert (texts(asked), form.box.value) == ([REPLY, None, None], REPLY)
    paste(form, "the right one")
    assert texts(asked) == [REPLY, "the right one", None]


def test_an_older_form_invites_no_paste_twice_and_a_newer_one_counts_on(show_form):
    asked = questions("chat:claude", 3)
    older = show_form(asked)
    paste(older, "first")
    newer = show_form(asked)
    assert newer.status.value.startswith("1 saved in all, 2 to go")
    paste(newer, "second")
    paste(older, "second again")
    assert ("answered elsewhere" in older.status.value, texts(asked)) == (True, ["first", "second", None])
    older.later.click()
    assert "Question 2" in older.prompt.value


def test_the_form_needs_a_notebook():
    with pytest.raises(InputError, match="only in a notebook"):
        chat.check(providers.parse("chat:claude,via=form"))
