"""The reader against 200 replies of SmolLM3-3B, which were model-labelled without sight of its readings."""

import json
from pathlib import Path

import pandas as pd
import pytest

from selfknow.records import trials
from selfknow.records.store import Store
from support.project import ROOT


def agrees(row, label):
    confidence = None if pd.isna(row.confidence) else pytest.approx(row.confidence)
    answer = row.answer if row.outcome in ("correct", "wrong") else None
    return (confidence, answer, row.outcome == "gave_up") == (label["confidence"], label["answer"], label["gave_up"])


def test_the_reader_differs_from_the_labels_only_where_that_is_noted():
    lines = Path(__file__).with_name("recorded-labels.jsonl").read_text("utf-8").splitlines()
    labels = {label["key"]: label for label in map(json.loads, lines)}
    stored = Store(ROOT / "tests" / "records" / "447ff6e").replies
    table = trials.table([stored[key] for key in labels], audit=False)
    assert len(table) == 200
    differing = {row.key for row in table.itertuples() if not agrees(row, labels[row.key])}
    assert differing == {key for key, label in labels.items() if "differs" in label}
