"""Lays out claims by models, with each cell a link to the section that tests it."""

from collections import defaultdict
from collections.abc import Container
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import pandas as pd
from markupsafe import Markup

from selfknow.claims import judging, scorecard
from selfknow.notebook import findings, markup, results
from selfknow.records import names

_UNTESTED = ("not run", "not testable")
_MOST_MODELS_IN_DETAIL = 2  # with more, a cell has no room for an effect's size or a cause


class Cell(NamedTuple):
    """One model's standing on one claim."""

    model: str
    result: results.Result
    magnitude: str | None  # the verdict on the author's figure
    marks: list[str]  # such as "exploratory" and "partial"
    notebook: str  # the one that tested it, if any did
    address: str


class Claim(NamedTuple):
    """One row of the grid."""

    id: str
    words: str
    cells: list[Cell]

    @property
    def verdicts(self) -> set[str]:
        return {cell.result.verdict for cell in self.cells}

    @property
    def is_tested(self) -> bool:
        return any(cell.result.kind not in _UNTESTED for cell in self.cells)

    @property
    def is_decided(self) -> bool:
        return bool(self.verdicts & set(judging.DECIDED))

    @property
    def is_alike(self) -> bool:
        """Whether it is undecided for every model in the same way, so that one cell can say so."""
        shown = {(cell.result.kind, cell.magnitude, *cell.marks) for cell in self.cells}
        return len(self.cells) > 1 and len(shown) == 1 and not self.is_decided


def claims(contrasts: pd.DataFrame) -> list[Claim]:
    """Returns a row for each claim, from contrasts as `standing.contrasts` gives them."""
    rows: dict[str, list[dict[Any, Any]]] = defaultdict(list)
    for row in contrasts.to_dict("records"):
        rows[row["claim"]].append(row)
    cells = defaultdict(list)
    for status in scorecard.status(contrasts, scorecard.authors("claims")):
        own = [row for row in rows[status["claim"]] if row["model"] == status["model"]]
        cells[status["claim"]].append(_cell(status, own))
    return [Claim(claim, findings.claim_in_words(claim, rows[claim]), own) for claim, own in cells.items()]


def html(rows: list[Claim], pages: Container[str]) -> Markup:
    """Returns the grid: decided claims first, then open ones, and those that were not tested in a fold.

    `pages` has the names of the notebooks whose reports can be linked to.
    """
    models = [cell.model for cell in rows[0].cells] if rows else []
    groups = {
        "Decided for at least one model" if len(models) > 1 else "Decided": [row for row in rows if row.is_decided],
        "No verdict": [row for row in rows if row.is_tested and not row.is_decided],
    }
    return markup.fill(
        "grid",
        models=models,
        short=names.short(models),
        groups=[(heading, own, _shared_marks(own)) for heading, own in groups.items() if own],
        untested=[row for row in rows if not row.is_tested],
        pages=pages,
        in_detail=len(models) <= _MOST_MODELS_IN_DETAIL,
    )


def open_claims(rows: list[Claim]) -> pd.DataFrame:
    """Returns why tested claims have no verdict. A model's claims that share a cause share a row."""
    listed = defaultdict(list)
    for row in rows:
        for cell in row.cells:
            if cell.result.verdict == "inconclusive" or cell.result.kind == results.DOES_NOT_APPLY:
                listed[cell.model, cell.result.kind, cell.result.why].append(row.id)
    table = [(model, ", ".join(ids), kind, why) for (model, kind, why), ids in sorted(listed.items())]
    return pd.DataFrame(table, columns=["model", "claims", "result", "why"])


def anchor(claim: str) -> str:
    """Returns the id of a claim's section in its report."""
    return f"claim-{claim}"


def address(notebook: str, claim: str, model: str = "") -> str:
    """Returns the link to a claim's section. With a model, the replies that the section leads to are that model's."""
    query = f"?{urlencode({'model': model})}" if model else ""
    return f"{quote(notebook)}.html{query}#{quote(anchor(claim))}"


def _shared_marks(rows: list[Claim]) -> list[str]:
    """Returns the marks that all of these rows' verdicts have, which their heading then gives once."""
    cells = [cell for row in rows for cell in row.cells if cell.result.kind not in _UNTESTED]
    cells = [cell for cell in cells if cell.result.verdict in judging.DECIDED] or cells
    return [mark for mark in cells[0].marks if all(mark in cell.marks for cell in cells)]


def _cell(status: dict[str, Any], own: list[dict[Any, Any]]) -> Cell:
    result = results.of_claim(own, status["verdict"], status["cause"])
    marks, notebook, link = set(), "", ""
    if result.kind not in _UNTESTED:
        marks = {mark for row in own for mark in row["standing"].split(", ") if mark}
        if result.verdict not in judging.DECIDED:  # these two qualify a verdict
            marks -= {"exploratory", "stopped early"}
        notebook = next((row for row in own if row["verdict"] == result.verdict), own[0])["notebook"]
        link = address(notebook, status["claim"], status["model"])
    magnitude = None if status["magnitude"] in _UNTESTED else status["magnitude"]
    return Cell(status["model"], result, magnitude, sorted(marks), notebook, link)
