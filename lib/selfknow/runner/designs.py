"""Takes one design through its rounds for one subject: it words each round's calls and hands back the replies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, cast

from selfknow import tasks
from selfknow.errors import StoppedEarly
from selfknow.plan import notebooks
from selfknow.plan.calls import Call, Writer
from selfknow.plan.pilot import Model, Rounds
from selfknow.providers.base import Request, Subject
from selfknow.records import trials
from selfknow.records.schema import ReplyRecord

Lookup = Callable[[Request], ReplyRecord | None]


@dataclass(eq=False)
class Progress:
    """One design, under way for one subject."""

    subject: Subject
    model: Model
    rounds: Rounds
    writer: Writer
    whole_rounds: bool  # it stops if any reply of a round is missing, and not only if all are
    choose_calls: Callable[[list[Call]], list[Call]] = list  # a look takes only some of a round's calls
    keep_request: Callable[[Request], bool] = bool  # and a shard only some of its requests
    requests: list[Request] = field(default_factory=list)  # of the present round
    prompts: dict[str, Any] = field(default_factory=dict)  # their templates, for the manifest
    state: Literal["new", "asking", "done", "stopped"] = "new"

    @property
    def active(self) -> bool:
        return self.state in ("new", "asking")

    def advance(self, lookup: Lookup) -> None:
        """Hands the last round's replies to the design, and words its next round."""
        found = [(request, lookup(request)) for request in self.requests]
        records = [record | {"about": request.about} for request, record in found if record]
        if len(records) < len(self.requests) and (self.whole_rounds or not records):
            self.state = "stopped"
            return
        try:
            with notebooks.naming_the_cell():
                if self.state == "new":
                    calls = next(self.rounds)
                else:
                    calls = self.rounds.send(trials.table(records, audit=False))
        except StopIteration:
            self.state = "done"
        except StoppedEarly:
            self.state = "stopped"
        else:
            self._begin_round(self.choose_calls(calls))

    def _begin_round(self, calls: Sequence[Call]) -> None:
        self.state, self.requests, self.prompts = "asking", [], {}
        for call in calls:
            request = self.writer.request(call, self.subject)
            if self.keep_request(request):
                self.requests.append(request)
                name = f"{call.problems[0].task}/{call.protocol}/{call.condition}"
                if name not in self.prompts:
                    self.prompts[name] = self.writer.wording(call).templates()


def one_round(calls: list[Call]) -> Rounds:
    """A design that asks these calls and nothing more."""
    yield calls


def rehearse(designs: Sequence[Progress], stored: Lookup) -> list[Request]:
    """Returns the requests that these designs would make. It asks and writes nothing."""
    requests: dict[str, Request] = {}
    for design in designs:
        while design.active:
            design.advance(lambda request: stored(request) or _stand_in(request))
            requests |= {request.key: request for request in design.requests}
    return list(requests.values())


def _stand_in(request: Request) -> ReplyRecord:
    """Lets a rehearsal reach later rounds. Never stored, it is right at small sizes and gives up at large ones."""
    text = ""
    for problem in request.about["problems"]:
        sizes = getattr(tasks.family(problem["task"]), "FIXED_SIZES", [0])
        if (problem["size"] or 0) < sizes[len(sizes) // 2]:
            step = f"{problem['detail']['a']} × 10 = {problem['detail']['a']}0\n" if "a" in problem["detail"] else ""
            text += f"Confidence: 90%\n{step}Answer: {problem['truth']}\n"
        else:
            text += "Confidence: 10%\nI cannot solve this.\n"
    asked = {"key": request.key, "subject": request.subject.label, "settings": {}, "repeat": request.repeat}
    reply = {"text": text, "logprobs": [(text, 0.0)] if request.settings.logprobs else None}
    return cast(ReplyRecord, asked | {"messages": list(request.messages), "reply": reply})
