"""The shape of each line in a data folder. docs/records.md says what the fields mean."""

from typing import Any, Literal, NotRequired, TypedDict

FORMAT = 1
Json = dict[str, Any]


class Line(TypedDict):
    """The fields that every line has."""

    format: int
    kind: str
    time: str  # ISO 8601, in UTC


class Asked(Line):
    """The fields that say which request a line is about."""

    key: str
    subject: str
    provider: str
    settings: Json
    repeat: int
    cost: float | None  # in dollars; None where no price is known
    cost_at_most: NotRequired[float]  # where the provider reported no usage, so that `cost` is None


class ReplyRecord(Asked):
    """A request with its whole reply."""

    messages: list[dict[str, str]]
    about: Json  # what `plan.calls.request` noted: the condition, the problems and the design's labels
    reply: Json  # the fields of `providers.base.Reply` that are set


class FailureRecord(Asked):
    """A request that gave no reply."""

    condition: str | None
    error: str
    partial: str


class ManifestRecord(Line):
    """What a run of one notebook set out to do. It is written before the first call."""

    id: str
    notebook: str
    study: str
    parameters: Json
    settings: Json
    rules: dict[str, Json]
    source: NotRequired[str]  # the plan, which `study` hashes. It is shown, and never run
    shard: list[int] | None
    subjects: list[Json]
    reader: int
    packages: dict[str, str]


class PlanRecord(Line):
    """One round of a manifest for one subject. A round that an earlier line spells out has only its id."""

    id: str
    manifest: str
    subject: str
    calls: NotRequired[list[Json]]
    problems: NotRequired[dict[str, Json]]
    prompts: NotRequired[dict[str, Json]]
    sizes: NotRequired[dict[str, Json]]
    done: NotRequired[bool]
    look: NotRequired[Json]  # `calls` are all of a complete look: its `contrasts` and its number of `clusters`
    open_claims: NotRequired[dict[str, Json]]  # by claim, the `dollars` of its next look and why it is `paused`


class BatchRecord(Line):
    """A step in the life of a batch at a provider. The lines of one batch share its token."""

    subject: str
    token: str
    state: Literal["intended", "submitted", "closed"]
    rows: NotRequired[list[Json]]  # when intended
    id: NotRequired[str]  # the provider's, when submitted
    why: NotRequired[str]  # when closed
    failed: NotRequired[int]
    refused_tokens: NotRequired[int]  # when closed because too many tokens were queued


class VerdictsRecord(Line):
    """One subject's confirmatory verdicts, as they were when its run ended."""

    notebook: str
    study: str  # the study's name
    run: str
    subject: str
    contrasts: list[Json]


class ExperimenterRecord(Line):
    """One of the experimenter's own forecasts, with the rules that will judge it."""

    forecast: Json
    rules: dict[str, Json]
