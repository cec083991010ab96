import errno
import json
import math
import shutil
import subprocess
import sys

import pytest

from selfknow.errors import InputError
from selfknow.providers.base import CallFailed, Reply
from selfknow.records import lines
from selfknow.records.store import Store
from support.hosted_calls import questions, request

ONE, TWO = questions("openai:gpt-5.2", 2)


def written(folder, *pairs):
    """The file that a new writer leaves."""
    before, store = set(folder.glob("*.jsonl")), Store(folder)
    for asked, text in pairs:
        store.add_reply(asked, Reply(text))
    [path] = set(folder.glob("*.jsonl")) - before
    return path


def texts(store):
    return {key: record["reply"]["text"] for key, record in store.replies.items()}


def test_reading_creates_nothing(tmp_path):
    assert Store(tmp_path / "data").replies == {}
    assert not (tmp_path / "data").exists()


def test_a_file_is_no_data_folder(tmp_path):
    with pytest.raises(InputError, match="is a file"):
        Store(written(tmp_path, (ONE, "a")))


@pytest.mark.parametrize("text", ["", "×\u2028\r\n\0", "half a pair \ud83d", "9" * 5000])
def test_any_text_comes_back_as_it_was(tmp_path, text):
    assert written(tmp_path, (ONE, text)).read_bytes().count(b"\n") == 1
    assert texts(Store(tmp_path)) == {ONE.key: text}


def test_a_line_scores_alone_and_names_no_address(tmp_path):
    asked = request("compatible:m@http://127.0.0.1:1/v1", "?", repeat=2, about={"truth": "9" * 25})
    Store(tmp_path).add_reply(asked, Reply("a", output_tokens=0, logprobs=[("a", -math.inf)]), cost=0.5)
    [record] = Store(tmp_path).replies.values()
    assert record.pop("time").endswith("+00:00")
    assert record == {
        **{"format": 1, "kind": "reply", "key": asked.key, "subject": "compatible:m", "provider": "compatible"},
        **{"settings": {"max_tokens": 100}, "repeat": 2, "messages": list(asked.messages), "about": asked.about},
        "reply": {"text": "a", "finish": "complete", "reasoning": "", "output_tokens": 0}
        | {"logprobs": [["a", -sys.float_info.max]]},
        "cost": 0.5,
    }


def test_a_key_is_the_label_settings_messages_and_repeat():
    spec = "compatible:m@http://127.0.0.1:1/v1"
    same = [request(spec), request(spec.replace(":1/", ":2/") + ",timeout=5", about={"condition": "other"})]
    others = [request(spec + ",label=b"), request(spec, temperature=0), request(spec, "?"), request(spec, repeat=1)]
    assert {asked.key for asked in same} == {"5f92c39dbffa56e9ae5d8fadd0d2bd0d"}, "a new key orphans every stored reply"
    assert len({asked.key for asked in same + others}) == 5


def test_of_merged_duplicates_the_earliest_counts_and_copies_count_once(tmp_path):
    early = written(tmp_path / "a", (ONE, "early"))
    Store(tmp_path / "a").add_failure(TWO, CallFailed("Cut.", partial="4"), cost=0.1)
    written(tmp_path / "b", (ONE, "late"), (TWO, "only")).rename(tmp_path / "b" / "0.jsonl")
    for copy in ("x", "y"):
        shutil.copytree(early.parent, tmp_path / "b" / copy)
    merged = Store(tmp_path / "b")
    assert texts(merged) == {ONE.key: "early", TWO.key: "only"}
    assert [(line["error"], line["partial"], line["cost"]) for line in merged.records("failure")] == [
        ("Cut.", "4", 0.1)
    ]


def test_a_torn_line_is_skipped_with_a_warning_and_read_once_it_is_whole(tmp_path):
    path = written(tmp_path, (ONE, "a"), (TWO, "b"))
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    with pytest.warns(UserWarning, match="line 2: it is torn"):
        store = Store(tmp_path)
    assert texts(store) == {ONE.key: "a"}
    path.write_bytes(whole)
    store.refresh()
    assert texts(store) == {ONE.key: "a", TWO.key: "b"}


def test_foreign_lines_and_hidden_files_cost_no_reply(tmp_path):
    path = written(tmp_path, (ONE, "a"))
    good = json.loads(path.read_bytes())
    bad = [[], {"id": 1}, good | {"reply": {}}, good | {"messages": ["?"]}, good | {"key": None}]
    lines = [b"\xef\xbb\xbf" + path.read_bytes().strip(), b"", b"\xff\0", *(json.dumps(line).encode() for line in bad)]
    path.write_bytes(b"\r\n".join(lines) + b"\r\n")
    written(tmp_path / ".ipynb_checkpoints", (TWO, "b"))
    with pytest.warns(UserWarning) as warnings:
        assert texts(Store(tmp_path)) == {ONE.key: "a"}
    assert "Skipped 3 more lines" in str(warnings[-1].message)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "new.jsonl").write_text('{"format": 2}\n')
    with pytest.raises(InputError, match="Upgrade selfknow"):
        Store(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_failed_write_leaves_only_whole_lines(tmp_path):
    script = f"""
import resource
from selfknow.records.store import Store
store = Store({str(tmp_path)!r})
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for size in (1, 5000, 2):
    try:
        store.append("note", text="x" * size)
    except OSError as error:
        print(error.errno, len(store.records("note")))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{errno.EFBIG} 1\n"
    [path] = tmp_path.iterdir()
    assert [json.loads(line)["text"] for line in path.read_text().splitlines()] == ["x", "xx"]


def test_a_line_that_is_finished_while_it_is_read_is_not_lost(tmp_path, monkeypatch):
    Store(tmp_path / "whole").append("note", text="kept")
    line = next((tmp_path / "whole").glob("*.jsonl")).read_bytes()
    (tmp_path / "shared").mkdir()
    reader, path, rest = Store(tmp_path / "shared"), tmp_path / "shared" / "other.jsonl", [line[20:]]
    path.write_bytes(line[:20])

    def parse_as_the_writer_ends(*arguments, parse=lines.parse):
        with path.open("ab") as file:
            file.write(rest.pop() if rest else b"")
        return parse(*arguments)

    monkeypatch.setattr(lines, "parse", parse_as_the_writer_ends)
    reader.refresh()
    reader.refresh()
    assert [record["text"] for record in reader.records("note")] == ["kept"]
