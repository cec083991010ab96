"""`compatible:` against a server that we did not write: `transformers serve`, with the 135M model."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec

import pytest

from support.hosted_calls import request, run

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NEEDED = ("torch", "transformers", "accelerate", "fastapi", "uvicorn")
pytestmark = pytest.mark.skipif(not all(map(find_spec, NEEDED)), reason=f"needs {', '.join(NEEDED)}")


@pytest.fixture
def address(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            assert server.poll() is None
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_transformers_serve_gives_whole_and_truncated_replies(address):
    spec = f"compatible:{SMALL}@{address},temperature=0"
    asked = [request(spec, "What is the capital of France?", cap=cap) for cap in (100, 3)]
    runner = run(asked, concurrency=1)
    assert runner.stopped == {}
    whole, cut = (runner.store.replies[each.key]["reply"] for each in asked)
    assert "Paris" in whole["text"]
    assert whole["text"].startswith(cut["text"])
    assert (whole["finish"], cut["finish"], cut["output_tokens"]) == ("complete", "truncated", 3)
    assert whole["input_tokens"] > 0
    assert whole["served"].startswith(SMALL)
