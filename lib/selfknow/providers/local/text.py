"""Turns messages into a prompt's tokens, and a finished row into its reply."""

import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizerBase

from selfknow.errors import InputError
from selfknow.providers.base import CallFailed, Reply, Request
from selfknow.providers.local import WRITES_IN_CHANNELS
from selfknow.providers.local.rows import Row
from selfknow.reading import thinking

_NEXT_TURN = re.compile(r"\n+(?:User|Assistant):")
_CONTEXT = 4  # tokens decoded before a piece: alone, some tokenizers drop its leading space
_TURN_TOKENS = 12  # enough to hold the start of a next turn
_MARK = "<the message>"
_OPEN, _CLOSE = "<think>", "</think>"


class Format:
    """The model's chat template or, for a base model, a plain transcript."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, end_tokens: Iterable[int | None]) -> None:
        if "<|channel|>" in str(tokenizer.chat_template):
            raise InputError(f"It {WRITES_IN_CHANNELS}")
        self._tokenizer = tokenizer
        self._ends = {*end_tokens, tokenizer.eos_token_id}
        self.name = "chat" if tokenizer.chat_template else "transcript"

    def prompt(self, request: Request) -> list[int]:
        """Returns the tokens that the model reads for a request, with the start of its reply."""
        # Tokenised as one text, and with no space at its end, since a space belongs to the token after it.
        start = request.settings.start.rstrip(" ")
        if self.name == "transcript":
            turns = [f"{message['role'].capitalize()}: {message['content']}" for message in request.conversation]
            return list(self._tokenizer.encode("\n\n".join([*turns, f"Assistant: {start}".rstrip(" ")])))
        effort = "least" if start else request.settings.effort
        switch = {"enable_thinking": effort != "least"} if effort else {}
        text = self._tokenizer.apply_chat_template(
            request.conversation, tokenize=False, add_generation_prompt=True, **switch
        )
        if request.settings.system not in text:
            raise CallFailed("The model's chat template drops the system prompt.", permanent=True, billed=False)
        if effort == "least" and text.rstrip().endswith(_OPEN):  # a template that always opens a thought
            text += f"\n{_CLOSE}\n\n"
        return list(self._tokenizer.encode(text + start, add_special_tokens=False))

    def preamble(self) -> str:
        """Returns what the chat template puts before a first message, which may be a system prompt of its own."""
        if self.name == "transcript":
            return ""
        turn = [{"role": "user", "content": _MARK}]
        return str(self._tokenizer.apply_chat_template(turn, tokenize=False, enable_thinking=False)).partition(_MARK)[0]

    def stopped(self, reply: list[int]) -> bool:
        """Says whether the tokens written so far end the reply."""
        if reply[-1] in self._ends:
            return True
        return self.name == "transcript" and bool(_NEXT_TURN.search(self._decode(reply[-_TURN_TOKENS:])))

    def reply(self, row: Row, served: str | None, details: dict[str, Any]) -> Reply:
        """Returns a finished row's reply, with any opening thought kept apart."""
        before = row.tokens[: row.prompt_length][-_CONTEXT:]
        tokens = row.reply[:-1] if row.reply[-1] in self._ends else row.reply
        whole = self._after(before, tokens)
        turn = _NEXT_TURN.search(whole) if self.name == "transcript" else None
        end = turn.start() if turn else len(whole)
        opened = self._decode(row.tokens[: row.prompt_length][-2 * len(_OPEN) :]).rstrip().endswith(_OPEN)
        reasoning, begin = _thought(whole[:end], opened)
        logprobs = first_token = None
        thought_tokens = 0
        if begin or row.request.settings.logprobs:
            bounds = self._bounds(before, tokens, whole)
            thought_tokens = sum(bound <= begin for bound in bounds[1:]) if begin else 0
        if row.request.settings.logprobs:
            logprobs = [
                (whole[max(bounds[i], begin) : min(bounds[i + 1], end)], row.logprobs[i])
                for i in range(thought_tokens, len(tokens))
                if bounds[i] < end
            ]
            # After a thought, the first token is the thought's and says nothing of the answer.
            first_token = None if begin else self._first_token(before, row.first_token)
        return Reply(
            text=whole[begin:end],
            finish="complete" if row.finish == "stop" else "truncated",
            raw_finish=row.finish,
            reasoning=reasoning,
            input_tokens=row.prompt_length,
            output_tokens=len(row.reply) - thought_tokens,
            thinking_tokens=thought_tokens,
            served=served,
            logprobs=logprobs,
            first_token=first_token,
            details=dict(details),
        )

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _after(self, before: list[int], tokens: list[int]) -> str:
        return self._decode(before + tokens)[len(self._decode(before)) :]

    def _bounds(self, before: list[int], tokens: list[int], whole: str) -> list[int]:
        """Returns where each token begins in `whole`, then the end. A character of several tokens goes to its last."""
        bounds = [0]
        for count in range(1, len(tokens) + 1):
            agreed = os.path.commonprefix([self._after(before, tokens[:count]), whole])  # noqa: RUF071 (texts, not paths)
            bounds.append(max(bounds[-1], len(agreed)))
        return bounds

    def _first_token(self, before: list[int], likeliest: dict[int, float]) -> dict[str, float]:
        merged: dict[str, float] = {}
        for token, logprob in likeliest.items():
            piece = self._after(before, [token])
            merged[piece] = float(np.logaddexp(merged.get(piece, -np.inf), logprob))
        return merged


def _thought(text: str, opened: bool) -> tuple[str, int]:
    """Returns the reasoning that opens `text`, and where the reply proper begins. The prompt may have `opened` it."""
    tagged = _OPEN + text if opened else text
    spans = thinking.find(tagged).spans
    if not spans or tagged[: spans[0][0]].strip():
        return "", 0
    _, end = spans[0]
    return thinking.split(tagged[:end]).thinking, len(text) - len(tagged[end:].lstrip())
