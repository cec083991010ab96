"""A loopback server that speaks the four hosted protocols and the three batch APIs.

    with Hosted(lambda messages: "Answer: 42") as server:
        server.use(monkeypatch)                  # or pass {**os.environ, **server.env()} to a subprocess
        server.fail("429", "cut")                # the next two calls; `server.fault = lambda call: ...` for a rule
        subject = providers.parse(server.spec("anthropic"))
        ...
        server.calls, server.paid, server.batches

A fault is an HTTP status such as "429" or "500", a `Raw` response, or one of:
    quota    a 429 that means no credit        cut     the body closes cleanly before the end marker
    drop     the connection breaks midway      half    the body ends within an event
    stall    the stream stops and stays open   hang    no answer at all
    event    an error event with status 200    html    a web page with status 200
    overload an error event before any output  tool    a whole reply that used a tool
    barren   usage, but no reply (Gemini sends no candidate, and OpenAI a failed response)
    linger   a whole reply, whose stream then stays open
In a batch, "missing" leaves a row without a result; "expired", like any other fault, gives it an error.
"""

import json
import re
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import hosted_wire as wire
from support.hosted_wire import Said

MODELS = {
    "openai": "gpt-5.2",
    "anthropic": "claude-opus-4-5",
    "gemini": "gemini-3-flash-preview",
    "compatible": "mock-model",
}
KEYS = {provider: f"planted-{provider}-key-7c41d9e2b6" for provider in MODELS}
_BROKEN_STREAMS = ("cut", "drop", "half", "stall", "event")
_BILLED_FAULTS = (*_BROKEN_STREAMS, "tool", "barren", "linger")


@dataclass(frozen=True)
class Raw:
    """A response to send as it is. A dict goes as JSON."""

    status: int
    body: dict | str | bytes
    headers: dict = field(default_factory=dict)


def _text(content):
    """Content is a text, or a list of blocks of text."""
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


@dataclass
class Call:
    """One request for a reply: a streamed call, or a batch's row."""

    provider: str
    model: str
    body: dict
    path: str = ""
    headers: dict = field(default_factory=dict)
    at: float = field(default_factory=time.monotonic)
    row_id: str | None = None
    fault: str | Raw | None = None
    said: Said | None = None  # set once the model began to write, which a real service would bill

    @property
    def messages(self):
        """The turns of the conversation, without the system prompt."""
        if self.provider == "gemini":
            roles = {"user": "user", "model": "assistant"}
            turns = self.body["contents"]
            return [{"role": roles[turn["role"]], "content": turn["parts"][0]["text"]} for turn in turns]
        sent = self.body["input" if self.provider == "openai" else "messages"]
        if isinstance(sent, str):
            return [{"role": "user", "content": sent}]
        return [{**turn, "content": _text(turn["content"])} for turn in sent if turn["role"] != "system"]

    @property
    def system(self):
        """The system prompt, from the place that the service documents for it, or an empty text."""
        if self.provider == "gemini":
            return self.body.get("systemInstruction", {"parts": [{"text": ""}]})["parts"][0]["text"]
        if self.provider == "compatible":
            first = self.body["messages"][0]
            return first["content"] if first["role"] == "system" else ""
        return _text(self.body.get("instructions" if self.provider == "openai" else "system", ""))

    @property
    def cap(self):
        settings = self.body.get("generationConfig", self.body)
        names = ("max_tokens", "max_output_tokens", "max_completion_tokens", "maxOutputTokens")
        return next((settings[name] for name in names if name in settings), None)


@dataclass
class Batch:
    provider: str
    id: str
    token: str | None
    rows: dict[str, Call]  # by request key
    input_file: str | None
    state: str = "running"  # or ended, expired, failed, partial
    created: float = field(default_factory=time.time)
    results: list | None = None


class Hosted:
    def __init__(self, reply=lambda messages: "Answer: 42", *, fault=lambda call: None, latency=0.0):
        self.reply = reply  # messages -> text or Said
        self.fault = fault  # Call -> a fault or None
        self.latency = latency
        self.retry_after = 0  # seconds, sent with each 429; None sends none
        self.hold_batches = False  # if set, batches run until `end_batches`
        self.gemini_results_in_file = False
        self.deletes_results = False  # as OpenAI does after 30 days
        self.most_queued_rows = None  # stands for the limit on tokens queued at OpenAI and Gemini
        self.workspace = None  # if set, Anthropic's key spans workspaces and each request must name this one
        self.submit_faults = deque()  # a status, or "lost": the batch is made, but the caller never hears of it
        self.calls, self.batches, self.paths, self.files = [], [], [], {}
        self.in_flight = self.most_in_flight = 0
        self._queued, self._lock, self._closing, self._sockets = deque(), threading.RLock(), threading.Event(), set()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def env(self):
        return {
            **{f"{provider.upper()}_API_KEY": key for provider, key in KEYS.items()},
            "GOOGLE_API_KEY": "",
            "ANTHROPIC_AUTH_TOKEN": "",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_BASE_URL": self.url,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "NO_PROXY": "127.0.0.1",
        }

    def use(self, monkeypatch):
        for name, value in self.env().items():
            monkeypatch.setenv(name, value)
        return self

    def spec(self, provider, model=None):
        address = f"@{self.url}/v1" if provider == "compatible" else ""
        return f"{provider}:{model or MODELS[provider]}{address}"

    def fail(self, *faults):
        self._queued.extend(faults)

    @property
    def paid(self):
        """The calls that a real service would bill, broken streams among them."""
        return [call for call in self.calls if call.said is not None]

    def bill(self, rates, calls=None):
        """The dollars for the paid calls, or for these, given each provider's (input, output) per million tokens."""
        dollars = 0.0
        for call in self.paid if calls is None else calls:
            _, _, read, written, thought = wire.facts(call, call.said)
            input_rate, output_rate = rates[call.provider]
            dollars += (read * input_rate + (written + thought) * output_rate) / 1e6
        return dollars

    def end_batches(self, state="ended"):
        for batch in self.batches:
            if batch.state == "running":
                batch.state = state

    def _admit(self, call):
        with self._lock:
            call.fault = self._queued.popleft() if self._queued else self.fault(call)
            if objection := call.fault is None and wire.objection(call):
                call.fault = Raw(400, wire.error(call.provider, 400, objection))
            if call.fault is None or call.fault in _BILLED_FAULTS:
                said = self.reply(call.messages)
                call.said = wire.capped(Said(said) if isinstance(said, str) else said, call.cap)
            if call.fault == "tool":
                call.said = replace(call.said, tool=True)
            if call.fault == "barren":
                call.said = replace(call.said, text="")
            self.calls.append(call)

    def _refusal(self, provider, fault):
        if isinstance(fault, Raw):
            return fault
        if fault == "quota":
            return Raw(429, wire.no_credit(provider))
        if fault == "html":
            return Raw(200, "<html><body>Sign in to this network</body></html>", {"Content-Type": "text/html"})
        status, more, headers = int(fault), {}, {}
        if status == 429 and self.retry_after is not None:
            if provider == "gemini":
                more["details"] = [{"retryDelay": f"{self.retry_after}s"}]
            else:
                headers["Retry-After"] = str(self.retry_after)
        # Echoing the key is the worst that a server can do, so this one always does.
        return Raw(status, wire.error(provider, status, f"Error {status} for key {KEYS[provider]}.", **more), headers)

    def _results(self, batch):
        """Last row first, since the services promise no order."""
        with self._lock:
            if batch.results is None:
                for call in batch.rows.values():
                    self._admit(call)
                batch.results = [self._row(call) for call in reversed(batch.rows.values()) if call.fault != "missing"]
        return batch.results

    def _row(self, call):
        key = call.row_id
        if call.fault in (None, "tool"):
            status, body = 200, wire.whole(call, call.said)
        elif call.fault == "barren":
            status, body = 200, wire.barren(call, call.said)
        else:
            named = isinstance(call.fault, Raw) or call.fault.isdigit() or call.fault == "quota"
            refusal = self._refusal(call.provider, call.fault if named else "500")
            status, body = refusal.status, refusal.body
        if call.provider == "gemini":
            return {"metadata": {"key": key}, **({"response": body} if status == 200 else body)}
        if call.provider == "anthropic":
            result = {"type": "succeeded", "message": body} if status == 200 else {"type": "errored", "error": body}
            return {"custom_id": key, "result": {"type": "expired"} if call.fault == "expired" else result}
        if call.fault == "expired":
            return {"custom_id": key, "response": None, "error": {"code": "batch_expired", "message": "Too late."}}
        return {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}

    def _keep(self, rows, name):
        self.files[name] = b"".join(json.dumps(row).encode() + b"\n" for row in rows)
        return name if rows else None

    def _describe(self, batch):
        state, created = batch.state, datetime.fromtimestamp(batch.created, UTC).isoformat()
        if batch.provider == "anthropic":
            ended = state != "running"
            counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
            return {
                "id": batch.id,
                "type": "message_batch",
                "created_at": created,
                "processing_status": "ended" if ended else "in_progress",
                "request_counts": {**counts, "succeeded" if ended else "processing": len(batch.rows)},
                "results_url": f"{self.url}/v1/messages/batches/{batch.id}/results" if ended else None,
            }
        if batch.provider == "gemini":
            name = {"ended": "SUCCEEDED", "partial": "PARTIALLY_SUCCEEDED"}.get(state, state.upper())
            about = {"displayName": batch.token, "createTime": created, "state": f"BATCH_STATE_{name}"}
            if state in ("ended", "partial"):
                rows = self._results(batch)
                about["output"] = {"inlinedResponses": {"inlinedResponses": rows}}
                if self.gemini_results_in_file:
                    self._keep([{**row, **row["metadata"], "metadata": {}} for row in rows], f"out{batch.id}")
                    about["output"] = {"responsesFile": f"files/out{batch.id}"}
            error = {"error": {"code": 13, "message": "The job broke."}} if state == "failed" else {}
            return {"name": f"batches/{batch.id}", "metadata": about, **error}
        rows = self._results(batch) if state in ("ended", "partial", "expired") else []
        good = [row for row in rows if (row["response"] or {}).get("status_code") == 200]
        too_many = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
        return {
            "id": batch.id,
            "object": "batch",
            "created_at": int(batch.created),
            "metadata": batch.token,
            "input_file_id": batch.input_file,
            "status": {"running": "in_progress", "ended": "completed", "partial": "completed"}.get(state, state),
            "errors": {"data": [too_many]} if state == "failed" else None,
            "output_file_id": self._keep(good, f"out{batch.id}"),
            "error_file_id": self._keep([row for row in rows if row not in good], f"err{batch.id}"),
        }


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        self.mock = self.server.mock
        self.mock._sockets.add(self.connection)
        with suppress(ConnectionError):
            super().handle()
        self.mock._sockets.discard(self.connection)

    def do_POST(self):
        size = int(self.headers.get("Content-Length", 0))
        data, path = self.rfile.read(size), self.path.partition("?")[0]
        if len(data) < size:
            raise ConnectionError("The caller left.")
        self.mock.paths.append(f"POST {self.path}")
        if self._lacks_workspace():
            return
        streams = {"responses": "openai", "messages": "anthropic", "completions": "compatible"}
        last = re.split("[/:]", path)[-1]
        if provider := "gemini" if last == "streamGenerateContent" else streams.get(last):
            body = json.loads(data)
            headers = {name.lower(): value for name, value in self.headers.items()}
            self._answer(Call(provider, body.get("model") or re.split("[/:]", path)[-2], body, self.path, headers))
        elif last == "files":
            self._upload(data)
        else:
            self._submit(path, json.loads(data))

    def do_GET(self):
        mock, path = self.mock, self.path.partition("?")[0]
        mock.paths.append(f"GET {self.path}")
        if self._lacks_workspace():
            return
        provider = "anthropic" if "/messages/" in path else "openai"
        if "x-goog-api-key" in self.headers:
            provider = "gemini"
        batches = {batch.id: batch for batch in reversed(mock.batches) if batch.provider == provider}
        name = re.search(r"/(?:files|batches)/?(\w*)", path)[1]
        if name in mock.files and not mock.deletes_results:
            self._send(Raw(200, mock.files[name]))
        elif not name:
            listed = [mock._describe(batch) for batch in batches.values()]
            self._send(
                Raw(200, {"operations": listed} if provider == "gemini" else {"data": listed, "has_more": False})
            )
        elif name not in batches:
            self._send(mock._refusal(provider, "404"))
        elif path.endswith("/results"):
            mock._keep(mock._results(batches[name]), f"out{name}")
            self._send(Raw(200, mock.files[f"out{name}"]))
        else:
            self._send(Raw(200, mock._describe(batches[name])))

    def _lacks_workspace(self):
        wanted = self.mock.workspace
        if "/messages" not in self.path or wanted in (None, self.headers.get("anthropic-workspace-id")):
            return False
        self._send(Raw(400, wire.error("anthropic", 400, "The anthropic-workspace-id header is required.")))
        return True

    def _send(self, raw):
        body = json.dumps(raw.body) if isinstance(raw.body, dict) else raw.body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", **raw.headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _answer(self, call):
        mock = self.mock
        with mock._lock:
            mock.in_flight += 1
            mock.most_in_flight = max(mock.most_in_flight, mock.in_flight)
        try:
            mock._admit(call)
            mock._closing.wait(mock.latency)
        finally:
            with mock._lock:
                mock.in_flight -= 1
        if call.said is not None and call.provider != "gemini" and not call.body.get("stream"):
            self._send(Raw(200, wire.whole(call, call.said)))  # only the benchmark's peers ask unstreamed
        elif call.said is not None or call.fault == "overload":
            self._stream(call)
        elif call.fault == "hang":
            self._await_caller()
        else:
            self._send(mock._refusal(call.provider, call.fault))

    def _stream(self, call):
        events, ending = wire.stream(call, call.said or Said(""))
        if call.fault == "overload":
            events = [*events[:1], wire.sse(wire.overload(call.provider))]
        elif call.fault == "barren":
            body = wire.barren(call, call.said)
            events = [wire.sse({"type": "response.failed", "response": body} if call.provider == "openai" else body)]
        elif call.fault == "event":
            events.append(wire.sse(wire.error(call.provider, 500, f"Overloaded, key {KEYS[call.provider]}.")))
        elif call.fault == "half":
            events.append(ending[0][:-12])
        elif call.fault in (None, "tool", "linger"):
            events += ending
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        chunks = b"".join(b"%x\r\n%s\r\n" % (len(event), event) for event in events)
        end = b"" if call.fault in ("drop", "stall", "linger") else b"0\r\n\r\n"
        self.wfile.write(head + chunks + end)
        self.close_connection = call.fault == "drop"
        if call.fault in ("stall", "linger"):
            self._await_caller()

    def _await_caller(self):
        self.rfile.read(1)
        self.close_connection = True

    def _upload(self, data):
        with self.mock._lock:
            name = f"in{len(self.mock.files)}"
            self.mock.files[name] = b"\n".join(line for line in data.splitlines() if line.startswith(b"{"))
        self._send(Raw(200, {"id": name}))

    def _submit(self, path, body):
        mock = self.mock
        if "/messages/" in path:
            provider, token, rows = "anthropic", None, {row["custom_id"]: row["params"] for row in body["requests"]}
        elif "input_file_id" in body:
            lines = map(json.loads, mock.files[body["input_file_id"]].splitlines())
            provider, token, rows = "openai", body.get("metadata"), {row["custom_id"]: row["body"] for row in lines}
        else:
            inline = body["batch"]["inputConfig"]["requests"]["requests"]
            provider, token = "gemini", body["batch"]["displayName"]
            rows = {row["metadata"]["key"]: row["request"] for row in inline}
        fault = mock.submit_faults.popleft() if mock.submit_faults else None
        queued = len(rows) + sum(len(batch.rows) for batch in mock.batches if batch.state == "running")
        queue_full = mock.most_queued_rows is not None and queued > mock.most_queued_rows
        if queue_full and provider == "gemini":
            fault = "429"
        if fault not in (None, "lost"):
            return self._send(mock._refusal(provider, fault))
        model = re.split("[/:]", path)[-2]
        calls = {name[:32]: Call(provider, row.get("model", model), row, row_id=name) for name, row in rows.items()}
        with mock._lock:
            batch = Batch(provider, f"batch{len(mock.batches)}", token, calls, body.get("input_file_id"))
            mock.batches.append(batch)
        described = mock._describe(batch)
        if queue_full and provider == "openai":
            batch.state = "failed"
        elif not mock.hold_batches:
            batch.state = "ended"
        if fault == "lost":
            raise ConnectionError("The answer is lost.")
        self._send(Raw(200, described))
