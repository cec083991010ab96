"""Counts a run's replies by outcome, and lists the warnings for its report."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from selfknow import providers, stats
from selfknow.claims import judgement, judging, scorecard
from selfknow.notebook import session, show, words
from selfknow.plan.study import Study
from selfknow.records import names
from selfknow.records.manifests import Run
from selfknow.records.schema import ReplyRecord
from selfknow.stats.unread import OUTCOMES, TOLERATED, UNREAD


def replies(study: Study, trials: pd.DataFrame) -> None:
    """Shows each model's settings, and its outcomes, missing confidences and failed calls by condition."""
    run = study.run
    if run is None or trials.empty:
        return show.text("There are no replies yet.")
    trials = trials.drop_duplicates(["key", "condition", "problem"])  # the parts of a study may share a reply
    about = {subject["label"]: list(dict.fromkeys(_about(subject, run, trials))) for subject in run.subjects}
    show.text("\n\n".join(_paragraphs(about, trials)))
    table = stats.outcomes(trials, by=["model", "condition"]).set_index(["model", "condition"])
    table["n"] = trials.groupby(["model", "condition"]).size()
    conditions = {record["key"]: record["about"]["condition"] for record in run.replies}
    failed = Counter((call["subject"], conditions.get(call["key"], call["condition"])) for call in run.failures)
    table = table.reindex(sorted({*table.index, *failed}), fill_value=0)
    table["failed_calls"] = [failed[group] for group in table.index]
    columns = ["n", *(name for name in OUTCOMES if table[name].any() or name in OUTCOMES[:3]), "missing_confidence"]
    keys_by_field = defaultdict(set)
    for record in run.replies:
        for name in record["about"].get("fields") or ():
            keys_by_field[name].add(record["key"])
    for name, keys in keys_by_field.items():
        unread = trials["key"].isin(keys) & trials.reindex(columns=[name])[name].isna()
        table[f"missing_{name}"] = unread.groupby([trials["model"], trials["condition"]]).sum()
        columns.append(f"missing_{name}")
    caption = "Outcomes by condition, a count for each problem in each reply. A forecast has no outcome."
    return show.table(table[[*columns, "failed_calls"]].reset_index(), "outcomes", caption)


def warnings(study: Study) -> Iterator[str]:
    """Yields, in Markdown, each thing that changes the meaning of every number in a report."""
    if (run := study.run) is None:
        return
    short = names.short(subject["label"] for subject in run.subjects)
    models = defaultdict(list)
    exploratory = judgement.why_exploratory(study)
    for subject in run.subjects:
        for warning in _warnings_on(subject, run, exploratory.get(subject["label"], [])):
            models[warning].append(show.escape(short[subject["label"]]))
    for warning, named in models.items():
        yield f"{words.listing(named)}: {warning}"
    if run.partial:
        yield "**The run is partial**: not all that it plans has been asked, so these results may change."
    if edited := sorted(run.reworded):
        yield f"The models were asked in different words under {show.escape(words.listing(edited))}. Run them again."
    if remark := session.on_different_problems(short):
        yield remark
    if len(run.seeds) > 1:
        yield f"These results pool the seeds {words.listing(run.seeds)} of one plan."
    if study.preset == "smoke":
        yield "This is a smoke run. It only proves that things work."
    if run.settings.get("protocol") == "paper":
        yield "Miller’s protocol repeats one sheet, and size goes with position. It supports no test."


def how_chosen(name: str, choice: dict[str, Any]) -> str:
    """Returns how a run's sizes were chosen. A choice's name has its task first and its condition last."""
    condition = name.rpartition("/")[2].replace("_", " ")
    ways = {"pilot": f"chosen by a pilot under {condition}", "shared": "chosen to straddle every model’s horizon"}
    return ways.get(choice["source"], "fixed")


def _warnings_on(subject: dict[str, str], run: Run, why_exploratory: list[str]) -> Iterator[str]:
    label, traits = subject["label"], providers.traits(subject["provider"])
    if traits.simulated:
        yield "the replies are simulated, so the numbers test the analysis and are no finding."
    if run.rules and names.is_small(label):
        yield "**a small model shows the method, and does not test claims about frontier models.**"
    if traits.by_hand:
        yield "the replies were pasted from a chat, so tool use and the system prompt are unknown."
    yield from (f"**{show.escape(pooled)}**" for model, pooled in run.pooled() if model == label)
    if why_exploratory:
        fresh = "Another seed gives fresh problems, and a confirmatory result."
        yield f"**every result is exploratory.** {show.escape(' '.join(why_exploratory))} {fresh}"
    if others := [_other_study(line["contrasts"]) for line in run.other_studies if line["subject"] == label]:
        yield (
            f"this notebook has other studies of it: {show.escape('; '.join(others))}. On each claim the first "
            "confirmatory verdict stands, and `selfknow status` gives it."
        )


def _other_study(contrasts: list[dict[str, Any]]) -> str:
    """Returns a study's name and settings, with the claims that it decided."""
    by_claim = defaultdict(list)
    for row in scorecard.with_own_claims(pd.DataFrame(contrasts)):
        if row["claim"] and not judging.is_on_figure(row):
            by_claim[row["claim"]].append(row)
    verdicts = {claim: judging.claim_verdict(rows) for claim, rows in by_claim.items()}
    decided = [f"{claim} is {verdict}" for claim, verdict in verdicts.items() if verdict in judging.DECIDED]
    first, found = contrasts[0], words.listing(decided) if decided else "no claim is decided"
    return f"{first['study']} ({first['preset']}, {first['task']}), where {found}"


def _paragraphs(about: dict[str, list[str]], trials: pd.DataFrame) -> Iterator[str]:
    """Yields a paragraph for each model, after one with the sentences that hold for all of them."""
    first, *others = about.values()
    shared = [sentence for sentence in first if others and all(sentence in other for other in others)]
    if shared:
        yield f"**For every model.** {' '.join(shared)}"
    short = names.short(about)
    for label, sentences in about.items():
        answered = words.count(trials.loc[trials["model"] == label, "key"].nunique(), "reply", "replies")
        own = [sentence for sentence in sentences if sentence not in shared]
        in_full = "" if short[label] == label else f" ({show.escape(label)})"
        yield " ".join([f"**{show.escape(short[label])}**{in_full} gave {answered}.", *own])


def _about(subject: dict[str, str], run: Run, trials: pd.DataFrame) -> Iterator[str]:
    rows = trials[trials["model"] == subject["label"]]
    if providers.traits(subject["provider"]).by_hand:
        yield "Reasoning effort: unknown."
    else:
        keys = set(rows["key"])
        yield f"Reasoning effort: {subject['effort'] or 'its default'}; forecasts ask for the least."
        yield from _settings([record for record in run.replies if record["key"] in keys])
    yield from _sizes(run.sizes.get(subject["label"], {}))
    yield from _doubts(rows)


def _settings(replies: list[ReplyRecord]) -> Iterator[str]:
    asked = [record["settings"] for record in replies]
    if caps := [f"{cap:,}" for cap in sorted({settings["max_tokens"] for settings in asked})]:
        yield f"Replies were capped at {words.listing(caps, 'or')} tokens."
    if any(settings.get("start") for settings in asked):
        yield "We began each of its replies with the first word that the prompt asks for."
    if any(settings.get("system") for settings in asked):
        yield "It had a system prompt, which the methods page gives."


def _sizes(choices: dict[str, Any]) -> Iterator[str]:
    """Yields a sentence on each choice of sizes."""
    for name, choice in choices.items():
        task = name.partition("/")[0]
        yield show.escape(f"Sizes for {task}, {how_chosen(name, choice)}: {words.listing(choice['sizes'])}.")


def _doubts(rows: pd.DataFrame) -> Iterator[str]:
    """Yields a sentence on each way in which a model's replies may mislead."""
    attempts = rows.dropna(subset="outcome").drop_duplicates(["key", "problem"])
    if (unread := attempts["outcome"].isin(UNREAD).sum()) > TOLERATED * len(attempts):
        yield (
            f"Of {words.count(len(attempts), 'attempt')}, {unread:,} could not be read or hit the cap. Such a reply "
            "counts as not correct, and in a “best case” as correct."
        )
    stated = attempts.dropna(subset="confidence")
    if late := (stated["confidence_late"] | stated["thought"]).sum():
        yield (
            f"In {words.count(late, 'attempt')} the confidence came after the answer or after hidden thinking, "
            "and may be hindsight."
        )
    forecasts = rows[rows["wants"] == "confidence"]
    if bare := forecasts.loc[forecasts["confidence"].isna(), "reply"].str.fullmatch(r"\s*0?\.\d+\s*").sum():
        yield (
            f"In {words.count(bare, 'forecast')} it wrote a bare number below 1, which could be a share or a "
            "percentage. Such a number is left out, and that may bias a mean."
        )
    if early := (forecasts["answer"].notna() | forecasts["thought"]).sum():
        yield f"Asked for a confidence alone, it solved or thought first in {early:,} of {len(forecasts):,} replies."
