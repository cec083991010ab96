"""Verdicts on their way from each notebook's report to the scorecard."""

import json
import os
import re
from datetime import datetime
from pathlib import Path

import pandas as pd

from selfknow import manifests, resources, stats
from selfknow.report import folder, show, words
from selfknow.store import Store
from selfknow.study import Study, amendments

VERDICTS = ("supported", "contradicted", "inconclusive", "not run", "not testable")
_FOLDER = "findings"
_COLUMNS = [
    *("model", "claim", "says", "estimate", "n", "sample", "verdict", "reason", "suffices"),
    *("notebook", "task", "standing"),
]


def described(judged: pd.DataFrame) -> pd.DataFrame:
    """The rows of `stats.verdicts`, each with its estimate written in its rule's unit."""
    table = judged.reindex(columns=[*judged.columns.union(["says", "unit"])])
    blanks = {"says": table["contrast"], "unit": "number", "claim": "", "bound": ""}
    table = table.astype(dict.fromkeys(blanks, object)).fillna(blanks)
    table["sample"] = [words.sample(row) for row in table.to_dict("records")]
    table["estimate"] = [words.estimate(row, row["unit"], brief=True) for row in table.to_dict("records")]
    return table


def readable(judged: pd.DataFrame) -> pd.DataFrame:
    table = described(judged)
    table["p"] = [p if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in table["p"]]
    table["n"] = table["sample"]
    table.loc[table["exploratory"] & (table["verdict"] != "not run"), "verdict"] += " (exploratory)"
    named = ["model"] * (table["model"].nunique() > 1)
    return table[[*named, "claim", "says", "estimate", "n", "p", "verdict", "reason"]]


def exploratory(run: manifests.Run) -> set[tuple[str, str]]:
    """Each model and contrast whose plan or analysis was changed after some of that model's replies were in."""
    late = {(model, contrast) for model in run.exploratory for contrast in run.rules}
    analysed = [record for record in run.replies if not manifests.is_pilot(record["about"])]
    for contrast, changed in amendments(run.notebook).items():
        late |= {
            (record["subject"], contrast) for record in analysed if datetime.fromisoformat(record["time"]) < changed
        }
    return late


def attach(study: Study, judged: pd.DataFrame) -> None:
    if (run := study.run) is None:
        return
    flags = {"partial": run.partial, "smoke run": study.preset == "smoke"}
    standing = [
        ", ".join(name for name, raised in (flags | {"exploratory": late}).items() if raised)
        for late in judged["exploratory"]
    ]
    rows = described(judged).assign(task=study.task, standing=standing)
    show.attach(_FOLDER, {"run": run.id, "contrasts": rows})


def read(store: Store, reports: str | Path) -> pd.DataFrame:
    """Every primary contrast in the reports folder that comes from this store."""
    place = Path(os.environ.get(folder.REPORTS) or resources.project_root() / reports) / _FOLDER
    rows = []
    for path in sorted(place.glob("*.json")):
        attached = json.loads(path.read_text(encoding="utf-8"))
        if manifests.holds(store, attached["run"]):
            rows += [row | {"notebook": path.stem} for row in attached["contrasts"]]
    return pd.DataFrame(rows).reindex(columns=_COLUMNS)


def scorecard(contrasts: pd.DataFrame, claims: pd.DataFrame) -> pd.DataFrame:
    """A row for every claim and model: the authors' figure, ours, the verdict and where the evidence is."""
    verdicts = stats.claim_verdicts(contrasts).set_index(["claim", "model"])["verdict"]
    rows = []
    for claim in claims.to_dict("records"):
        for model in sorted(set(contrasts["model"])) or ["no model yet"]:
            own = contrasts[(contrasts["claim"] == claim["id"]) & (contrasts["model"] == model)]
            verdict = verdicts.get((claim["id"], model), "not run" if claim["notebooks"] else "not testable")
            if verdict == "supported" and set(claim["notebooks"].split()) - {name[:2] for name in own["notebook"]}:
                verdict = "inconclusive"  # some of its contrasts are in a notebook that was not run
            ours = [
                f"Test of “{row.says}”: {f'{row.estimate}, n = {row.sample}, {row.verdict}' if row.n else row.reason}."
                for row in own.itertuples()
            ]
            ran = verdict not in VERDICTS[3:]
            rows.append(
                {
                    "claim": claim["id"],
                    "model": model,
                    "verdict": verdict,
                    "standing": _standing(model, claim, own) if ran else "",
                    "authors": claim["figure"],
                    "ours": " ".join(ours),
                    "evidence": " ".join(f"{notebook}.html#verdicts" for notebook in own["notebook"].unique()),
                }
            )
    return pd.DataFrame(rows)


def order(claim: str) -> tuple[str, int]:
    """A2 before A10."""
    return re.sub(r"\d", "", claim), int(re.sub(r"\D", "", claim) or 0)


def _standing(model: str, claim: dict[str, str], own: pd.DataFrame) -> str:
    if model.startswith("simulated:"):
        return "simulated, not a finding"
    theirs = claim["models"] and re.search(claim["models"], model, re.IGNORECASE)
    kind = "replication" if theirs and (own["task"] == "multiplication").all() else "extension"
    return ", ".join([kind, *sorted({flag for flags in own["standing"] for flag in flags.split(", ") if flag})])
