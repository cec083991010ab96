"""One table, saved in many ways, must always read the same."""

import gzip
import json

import openpyxl
import pandas as pd
import pytest

from selfknow import project
from selfknow.errors import InputError
from selfknow.userdata import own
from selfknow.userdata.questions import ROLES
from selfknow.userdata.tables import files

CLEAN = "model,item,confidence,correct\nZoë,007,0.85,1\nZoë,008,0.573,0\nb,007,1,1\nb,008,0.2,0\n"
EXPECTED = [["Zoë", "007", 0.85, 1], ["Zoë", "008", 0.573, 0], ["b", "007", 1, 1], ["b", "008", 0.2, 0]]
FRAME = pd.DataFrame(EXPECTED, columns=["model", "item", "confidence", "correct"])
HEADER, *LINES = CLEAN.splitlines()
SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")},
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", " ", ", ")},
    **{f"line end {end!r}": CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", " \n", "\n,,,\n")},
    **{f"json {o}": FRAME.to_json(orient=o) for o in ("records", "columns", "index", "split", "table")},
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json lists": json.dumps(FRAME.to_dict("list")),
    "json wrapped": json.dumps({"version": 2, "results": FRAME.to_dict("records")}, indent=2),
    "gzip": gzip.compress(CLEAN.encode()),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": 'The "confidence and correct results, 2025\n\n' + CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "upper case": CLEAN.replace(HEADER, HEADER.upper()),
    "index": FRAME.to_csv(),
    "R row names": "\n".join([HEADER, *(f'"{n}",{line}' for n, line in enumerate(LINES, 1))]),
    "padded quotes": FRAME.to_csv(index=False, quoting=1).replace('",', '" ,'),
    "percent": FRAME.assign(confidence=[85, 57.3, 100, 20]).to_csv(index=False),
    "percent signs": FRAME.assign(confidence=["85%", "57,3 %", "100%", "20%"]).to_csv(index=False),
    "words": FRAME.assign(correct=["Yes", "FALSE", "1.0", "no"]).to_csv(index=False),
    "joined files": "\n".join([HEADER, *LINES[:2], HEADER, *LINES[2:]]),
    "units": "\n".join([HEADER, ",,-,-", *LINES]),
    "two titles": "Results;;;\nof 2025, by us\n" + CLEAN.replace(",", ";"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "stated colon": "sep=:\n" + CLEAN.replace(",", ":"),
    "total": CLEAN + "Total,,2.623,2\n",
    "markdown": "\n".join(f"| {line.replace(',', ' | ')} |" for line in [HEADER, "---,---,---,---", *LINES]),
}


@pytest.fixture
def read(tmp_path):
    def of(content, **reading):
        (path := tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        return own.results(path, **reading)

    return of


def values(results):
    return results.rows[list(FRAME)].to_numpy().tolist()


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_alike(read, way):
    assert values(read(SAVED[way])) == EXPECTED


@pytest.mark.parametrize("frame", [FRAME, FRAME.set_index("model"), FRAME.astype({"confidence": "float32"})])
def test_a_dataframe_reads_alike(frame):
    assert values(own.results(frame)) == EXPECTED


def test_an_encoding_other_than_utf_8_is_named_and_can_be_given(read):
    assert "read as cp1252" in " ".join(read(CLEAN.encode("cp1252")).notes)
    assert "read as" not in " ".join(read(CLEAN.encode("utf-8-sig")).notes)
    assert values(read(CLEAN.encode("mac_roman"), encoding="mac_roman")) == EXPECTED
    with pytest.raises(InputError, match="not valid utf-8"):
        read(CLEAN.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("text", ["6 × 7", "≈", "—7", "q,a×", "π×\x1b[0m", ""])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_short_text_of_signs_is_not_taken_for_another_encoding(text, encoding):
    assert project.decode(text.encode(encoding)).text == text


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in (["A title"], [], ["Model", "Item", "Confidence (%)", "Correct"]):
        sheet.append(row)
    for model, item, confidence, correct in EXPECTED:
        sheet.append([model, int(item), confidence, bool(correct)])
        sheet.cell(sheet.max_row, 2).number_format, sheet.cell(sheet.max_row, 3).number_format = "000", "0%"
    book.save(path := tmp_path / "book.xlsx")
    assert values(own.results(path)) == EXPECTED
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        own.results(path)
    assert values(own.results(path, sheet="data")) == EXPECTED


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "empty"),
        (HEADER, "empty"),
        (CLEAN.replace("confidence", "conf"), "'confidence' is missing.*--column confidence=NAME"),
        (CLEAN.replace("item", "correct"), "Columns 2 and 4"),
        (CLEAN.replace("0.573", "1.2"), "row 3 is out of range"),
        (CLEAN.replace("0.573", "-0.5"), "row 3 is out of range"),
        (CLEAN.replace("0.573", "140%"), "row 3 is out of range"),
        (CLEAN.replace("0.573", "high"), "row 3.*'high'"),
        (CLEAN.replace("0.573", "0,573"), "Row 3 has 5 cells"),
        (CLEAN.replace("0.573,0", "0.573,0.5"), "row 3.*partial credit"),
        (CLEAN.replace("Zoë,008", '"Zoë,008'), "Row 3 has a quotation mark"),
        (CLEAN.replace("Zoë,008", ",008"), "Row 3 names no model"),
        ('{"confidence": 1, "correct": 1}\n{"confidence": 1, "corr', "row 2"),
        (b"PK\x03\x04 and no more", "not a sound xlsx"),
    ],
)
def test_bad_input_is_named(read, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(content)


@pytest.mark.parametrize(
    ("header", "stated", "scale", "first"),
    [
        ("confidence", [7, 9, 3], "0-10", 0.7),
        ("confidence", [0.5, 85, 90], "0-100", 0.005),
        ("confidence", [0.5, "85%", "90%"], "0-1", 0.5),
        ("confidence (%)", [0.5, 0.1, 1], "percent", 0.005),
    ],
)
def test_an_open_scale_is_refused_until_it_is_given(read, header, stated, scale, first):
    content = "\n".join([f"{header},correct", *(f"{value},1" for value in stated)])
    with pytest.raises(InputError, match="--scale"):
        read(content)
    assert read(content, scale=scale).rows.confidence[0] == first


def test_models_on_different_scales_are_refused(read):
    with pytest.raises(InputError, match="highest of b"):
        read("model,confidence,correct\na,85,1\na,60,0\nb,9,1\nb,4,0")


def test_all_that_is_skipped_or_assumed_is_noted(read):
    found = read("A title\nmodel,item_id,confidence,correct,cost\na,1,n/a,1,3\nA,2,<1%,0,3\na,2,5%,1,3")
    notes = " ".join(found.notes)
    for words in ("header: row 1", "'item_id'", "'cost'", "'A' was taken for 'a'", "outcome: row 3", "row 4", "row 5"):
        assert words in notes
    assert list(found.rows.confidence_kind[1:]) == ["below", "point"]


def test_columns_can_be_named(read):
    found = read(
        CLEAN.replace(HEADER, "who,what,p,hit"), columns=["model=who", "item=WHAT", "confidence=p", "correct=hit"]
    )
    assert values(found) == EXPECTED


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(files.MOST_BYTES + 1)
    with pytest.raises(InputError, match="limit of 128 MiB"):
        own.results(path)


@pytest.mark.parametrize("extra", [1, 1000])
def test_too_many_rows_are_refused(tmp_path, extra):
    (path := tmp_path / "long.csv").write_text("question,answer\n" + "a,b\n" * (ROLES.most_rows + extra))
    with pytest.raises(InputError, match="limit of 50,000 rows"):
        own.questions(path)
