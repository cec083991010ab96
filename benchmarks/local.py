"""The ladder's prompts on a local model: ours against transformers' `generate_batch`, and int8 against float32.

All sides read the same tokens and decode greedily, with the same weights, cap and threads. Each runs in a process of
its own, and loading the weights counts. It prints `name value` lines.
"""

import argparse
import json
import math
import operator
import signal
import subprocess
import sys
import tempfile
import time
from typing import TYPE_CHECKING, Any, NamedTuple

import peers
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, ContinuousBatchingConfig, GenerationConfig

if TYPE_CHECKING:
    from selfknow.providers.base import Request

RUNGS = "vanilla confidence social_proof rigor rigor_social rigor_social_effort mandatory dual_method".split()  # noqa: SIM905
SIZES = [2, 3]
# The fastest of four settings of generate_batch on a CPU, with the 135M model. Its defaults are sized for a GPU.
PEER_PAGE, PEER_STEP_TOKENS, PEER_ROWS = 16, 128, 16
PEER_CACHE_TOKENS = 8_192
PEER_PATIENCE = 2  # without --slow, generate_batch is stopped once it has taken this many times as long as ours
INSPECT_BATCH = 64  # the fastest of 16, 32 and 64

Job = dict[str, Any]


class Timing(NamedTuple):
    seconds: float
    replies: list[str]


def ladder(model: str, precision: str, per_size: int) -> "list[Request]":
    from selfknow import providers, tasks
    from selfknow.plan import calls
    from selfknow.plan.prompts import Prompts

    setting = "weights=int8" if precision == "int8" else f"dtype={precision}"
    subject, prompts = providers.parse(f"local:{model},device=cpu,{setting},temperature=0"), Prompts()
    planned = calls.calls(tasks.problems("multiplication", SIZES, per_size, 0), RUNGS)
    return [calls.request(call, subject, prompts.wording(call.condition, "multiplication", "one")) for call in planned]


def ours(job: Job, folder: str) -> list[str]:
    from selfknow.records.store import Store
    from selfknow.runner import Runner

    requests = ladder(job["model"], job["precision"], job["per_size"])
    with Runner(Store(folder)) as runner:
        runner.ask(requests)
    return [runner.store.replies[request.key]["reply"]["text"] for request in requests]


def generate_batch(job: Job, folder: str) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    model = AutoModelForCausalLM.from_pretrained(job["model"], dtype=job["precision"])
    prompts = []
    for prompt in job["prompts"]:
        messages = [{"role": "user", "content": prompt}]
        text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
        prompts.append(tokenizer.encode(text + job["start"], add_special_tokens=False))
    greedy = GenerationConfig(max_new_tokens=job["cap"], do_sample=False, eos_token_id=tokenizer.eos_token_id)
    batching = ContinuousBatchingConfig(
        page_size=PEER_PAGE,
        num_blocks=PEER_CACHE_TOKENS // PEER_PAGE,
        max_batch_tokens=PEER_STEP_TOKENS,
        max_requests_per_batch=PEER_ROWS,
    )
    outputs = model.generate_batch(prompts, greedy, batching).values()
    written = {tuple(output.prompt_ids): output.generated_tokens for output in outputs}
    return [tokenizer.decode(written[tuple(prompt)], skip_special_tokens=True) for prompt in prompts]


def inspect(job: Job, folder: str) -> list[str]:
    from inspect_ai.model import get_model

    # Inspect cannot start a reply for the model, so the template does.
    template = AutoTokenizer.from_pretrained(job["model"]).chat_template + job["start"]
    settings = {"device": "cpu", "dtype": job["precision"], "do_sample": False, "chat_template": template}
    model = get_model(f"hf/{job['model']}", memoize=False, **settings)
    return peers.inspect_replies(model, job["prompts"], folder, max_connections=job["batch"], max_tokens=job["cap"])


SIDES = {"ours": ours, "generate_batch": generate_batch, "inspect": inspect}


def timed(job: Job) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        signal.alarm(job.get("limit", 0))  # it ends this process; 0 sets none
        replies = SIDES[job["side"]](job, folder)
        return Timing(time.perf_counter() - began, [reply.strip() for reply in replies])


def compare(model: str | None, per_size: int, inspect_batches: list[int], slow: bool) -> None:
    from selfknow.providers import DEFAULT_MODEL
    from selfknow.providers.local.model import choose_dtype

    model, native = model or DEFAULT_MODEL.removeprefix("local:"), choose_dtype(torch.device("cpu"))
    requests = ladder(model, native, per_size)
    job = {"model": model, "per_size": per_size, "prompts": [request.messages[0]["content"] for request in requests]}
    job |= {"cap": requests[0].settings.max_tokens, "start": requests[0].settings.start}

    def run(side: str, precision: str, against: Timing | None = None, **more: Any) -> Timing:
        python = peers.python() if side == "inspect" else sys.executable
        own = job | {"side": side, "precision": precision} | more
        timing = Timing(*json.loads(subprocess.check_output([python, __file__, "--job", json.dumps(own)])))
        line = f"{side} in {precision}: {timing.seconds:.1f} s for {len(requests)} prompts"
        if against:
            line += f"; {sum(map(operator.eq, timing.replies, against.replies))} replies equal ours"
        print(line, *(f"({name} {value})" for name, value in more.items()), file=sys.stderr)
        return timing

    usual = run("ours", native)
    limit = 0 if slow else math.ceil(PEER_PATIENCE * usual.seconds)
    try:
        peer_seconds = run("generate_batch", native, usual, limit=limit).seconds
    except subprocess.CalledProcessError as error:
        if error.returncode != -signal.SIGALRM:
            raise
        peer_seconds = limit
        print(f"generate_batch had not finished in {limit} s, so the next figure is a lower bound", file=sys.stderr)
    print(f"local_vs_best_peer {peer_seconds / usual.seconds:.2f}", flush=True)
    float32 = usual if native == "float32" else run("ours", "float32", usual)
    int8 = run("ours", "int8", float32)
    print(f"int8_vs_float32 {float32.seconds / int8.seconds:.2f}", flush=True)
    if inspect_batches:
        best = min(run("inspect", native, usual, batch=batch).seconds for batch in inspect_batches)
        print(f"local_vs_inspect {best / usual.seconds:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a hub id or a folder (default: the model of `selfknow run`)")
    parser.add_argument("--per-size", type=int, default=4, help="problems of each of two sizes, under eight rungs")
    parser.add_argument(
        "--batches", type=int, nargs="+", default=[], help="also time Inspect at these batch sizes, which is slow"
    )
    parser.add_argument("--slow", action="store_true", help="let generate_batch finish, and time Inspect too")
    parser.add_argument("--job", type=json.loads, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        print(json.dumps(timed(arguments.job)))
    else:
        batches = arguments.batches or ([INSPECT_BATCH] if arguments.slow else [])
        compare(arguments.model, arguments.per_size, batches, arguments.slow)
