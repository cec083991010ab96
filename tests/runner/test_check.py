"""`selfknow check`, against the loopback server."""

import pytest

from selfknow import cli
from support.hosted import Raw, Said
from support.hosted_calls import ALL, MAKERS

ATTEMPT = "Confidence: 80%\n" + "Next I carry the one. " * 9 + "\nAnswer: 42"


def check(server, capsys, providers, *flags):
    models = [word for provider in providers for word in ("--model", server.spec(*provider.split(":")))]
    return cli.main(["check", *models, *flags]), capsys.readouterr().out


@pytest.mark.parametrize("provider", MAKERS)
def test_check_proves_a_key_for_under_a_cent(server, capsys, provider):
    server.reply = lambda messages: "OK " * 1000
    status, output = check(server, capsys, [provider])
    assert (status, 0 < float(output.partition("$")[2].rstrip(".\n")) < 0.01) == (0, True)
    server.fail("401")
    assert check(server, capsys, [provider])[0] == 1


def test_a_model_released_tomorrow_takes_its_price_from_the_command_line(server, capsys):
    assert check(server, capsys, ["openai:gpt-9"], "--price", "gpt-9=1000,1000")[1].endswith("for $0.00500.\n")
    assert check(server, capsys, ["openai:gpt-9"], "--price", "gpt-8=1,1")[0] == 2


def test_a_thorough_check_passes_sound_models_live_and_in_a_batch(server, capsys):
    server.reply = lambda messages: ATTEMPT
    status, output = check(server, capsys, [*ALL, "anthropic:claude-sonnet-5-5"], "--thorough", "--batch")
    assert status == 0, output
    for finding in ("shows no thinking", "the answer 42", "marked as cut", "Usage adds up"):
        assert output.count(finding) == 5
    assert output.count("A batch of one came back") == len(server.batches) == 4


def test_a_thorough_check_names_each_fault(server, capsys):
    server.reply = lambda messages: Said("Who knows?", reasoning="Let me work it out.")
    status, output = check(server, capsys, ["compatible"], "--thorough")
    assert (status, "Thinking is not off" in output, "gave no confidence or answer" in output) == (1, True, True)
    whole = {"choices": [{"message": {"content": ATTEMPT}, "finish_reason": "stop"}]}
    server.fault = lambda call: Raw(200, whole | {"usage": {"prompt_tokens": 1, "completion_tokens": 17}})
    status, output = check(server, capsys, ["compatible"], "--thorough")
    assert (status, "cuts would go unseen" in output, "Usage does not add up" in output) == (1, True, True)


def test_a_batch_that_has_not_ended_is_not_called_proven(server, capsys):
    server.reply, server.hold_batches = lambda messages: ATTEMPT, True
    status, output = check(server, capsys, ["openai"], "--batch", "--minutes", "0")
    assert (status, "has not ended" in output) == (3, True)
