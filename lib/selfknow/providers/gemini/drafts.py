"""Builds a reply from the events of a Gemini stream, or from a batch's row."""

from selfknow.providers._hosted import replies, streaming
from selfknow.providers._hosted.replies import Json, Token
from selfknow.providers.base import Finish, Reply

_BLOCKS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "ESCALATION")
FINISHES: dict[str, Finish] = {"STOP": "complete", "MAX_TOKENS": "truncated", "CONTINUATION": "truncated"}
FINISHES |= dict.fromkeys(_BLOCKS, "blocked")
_TEXT_FIELDS = {"text", "thought", "thoughtSignature", "partMetadata"}


def _tokens(result: Json) -> list[Token]:
    def pair(candidate: Json) -> tuple[str, float]:
        # The service leaves out a field whose value is zero.
        return candidate.get("token", ""), candidate.get("logProbability", 0.0)

    tops = result.get("topCandidates", ())
    tokens = []
    for index, chosen in enumerate(result.get("chosenCandidates", ())):
        rivals = tops[index].get("candidates", ()) if index < len(tops) else ()
        tokens.append(Token(*pair(chosen), replies.likeliest([pair(rival) for rival in rivals])))
    return tokens


class Draft(streaming.Draft):
    """A Gemini reply as its events arrive."""

    def __init__(self) -> None:
        super().__init__()
        self._thoughts: list[str] = []
        self._tokens: list[Token] = []
        self._tools: set[str] = set()
        self._latest: Json = {}

    @property
    def began(self) -> bool:
        usage = self._latest.get("usageMetadata") or {}
        return bool(self._latest.get("candidates") or usage.get("thoughtsTokenCount"))

    def add(self, event: Json) -> None:
        candidate = (event.get("candidates") or [{}])[0]
        for part in (candidate.get("content") or {}).get("parts") or ():
            if part.get("thought"):
                self._thoughts.append(part.get("text", ""))
            else:
                self.text.append(part.get("text", ""))
            self._tools |= part.keys() - _TEXT_FIELDS
        self._tokens += _tokens(candidate.get("logprobsResult") or {})
        self._latest |= event | candidate | (event.get("promptFeedback") or {})
        self.ended = "finishReason" in self._latest or "blockReason" in self._latest

    def reply(self) -> Reply:
        latest, counts = self._latest, self._counts()
        replies.reject_tools(self._tools, counts)
        blocked = latest.get("blockReason")
        return Reply(
            text="".join(self.text),
            finish="blocked" if blocked else replies.finish_of(latest.get("finishReason"), FINISHES, counts),
            raw_finish=blocked or latest["finishReason"],
            reasoning="".join(self._thoughts),
            served=latest.get("modelVersion"),
            **counts,
            **replies.logprobs(self._tokens),
        )

    def unfinished(self) -> Exception:
        usage = replies.usage_of(self._counts())
        if usage is None or self._latest.get("candidates"):
            return super().unfinished()
        return replies.billed_for_nothing(usage)

    def _counts(self) -> Json:
        """Returns the reply's three token fields. The service leaves out a count of zero, but also an unknown one."""
        usage = self._latest.get("usageMetadata") or {}
        written, thought = usage.get("candidatesTokenCount"), usage.get("thoughtsTokenCount")
        if written is None and usage and not any(self.text):
            written = 0
        if thought is None and written is not None and not self._thoughts:
            thought = 0
        asked = usage.get("promptTokenCount")
        if written is not None:
            thought = max(thought or 0, usage.get("totalTokenCount", 0) - (asked or 0) - written) or thought
        return {"input_tokens": asked, "output_tokens": written, "thinking_tokens": thought} if asked or written else {}
