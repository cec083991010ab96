"""Requests, single calls and fixtures for the tests that use the loopback server."""

import asyncio
from dataclasses import replace
from pathlib import Path

import certifi
import pytest

from selfknow import providers
from selfknow.providers.base import CallFailed, Request, Settings
from selfknow.records.store import Store
from selfknow.runner import Runner, retries
from support.hosted import MODELS, Hosted

ALL = list(MODELS)
MAKERS = ["openai", "anthropic", "gemini"]
_HUNG_AFTER = 120  # seconds; less than the SDKs' own limits, so that one of those cannot stand in for ours


@pytest.fixture
def server(monkeypatch, tmp_path, tmp_path_factory):
    """In an empty working folder, so that no real `.env` or price list is read."""
    monkeypatch.chdir(tmp_path)
    # Each new client loads every trusted certificate, which costs more than most tests. Loopback needs none.
    few = tmp_path_factory.getbasetemp() / "one-certificate.pem"
    if not few.exists():
        first, end, _ = Path(certifi.where()).read_bytes().partition(b"-----END CERTIFICATE-----\n")
        few.write_bytes(first + end)
    monkeypatch.setenv("SSL_CERT_FILE", str(few))
    with Hosted() as hosted:
        yield hosted.use(monkeypatch)


@pytest.fixture
def policy(monkeypatch):
    """Retries without the waiting. Call it to change more."""

    def change(**changes):
        monkeypatch.setattr(retries, "POLICY", replace(retries.POLICY, **changes))

    change(first_pause=0.001, longest_pause=0.001, head_start=600)
    return change


def request(spec, *turns, cap=100, repeat=0, about=None, **settings):
    subject = providers.parse(spec)
    said = turns or ["What is 6 × 7?"]
    messages = tuple({"role": ("user", "assistant")[i % 2], "content": turn} for i, turn in enumerate(said))
    settings = {"effort": subject.effort, "temperature": subject.temperature, "system": subject.system, **settings}
    return Request(subject, Settings(cap, **settings), messages, repeat, about or {})


def questions(spec, count, **settings):
    return [request(spec, f"Question {index}", **settings) for index in range(count)]


def echo(messages):
    """A reply that names its question, so that a mix-up shows."""
    return f"The whole reply to {messages[-1]['content']}."


def ask_each(requests):
    """Each reply or failure, from one client and with no runner."""

    async def in_turn():
        subject, outcomes = requests[0].subject, []
        client = providers.module(subject.provider).connect(subject)
        for asked in requests:
            try:
                outcomes.append(await asyncio.wait_for(client.ask(asked), _HUNG_AFTER))
            except CallFailed as failure:
                outcomes.append(failure)
        await client.aclose()
        return outcomes

    return asyncio.run(in_turn())


def ask(spec, *turns, **settings):
    return ask_each([request(spec, *turns, **settings)])[0]


def run(*rounds, folder="runs", **options):
    """One command's asking. Gives the runner, closed."""
    with Runner(Store(folder), **options) as runner:
        for requests in rounds:
            runner.ask(requests)
    return runner


def texts(requests, folder="runs"):
    """What is on disk for each request."""
    replies = Store(folder).replies
    return [replies[asked.key]["reply"]["text"] if asked.key in replies else None for asked in requests]
