"""A loopback server that speaks Anthropic's Messages API and OpenAI's Chat Completions."""

import hashlib
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20
THINKING = ("thinking", "redacted_thinking")
OPENAI_STOPS = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
OPENAI_PARTS = ("text", "image_url", "input_audio", "file", "refusal")


@dataclass
class Says:
    """A reply of text or content blocks.

    With `stop=None` a stream breaks off, and with `hang` it never ends.
    """

    content: object
    stop: str | None = "end_turn"
    hang: bool = False

    @property
    def blocks(self):
        return blocks_of(self.content)


@dataclass
class Raw:
    """Any other HTTP response."""

    status: int
    body: str
    headers: dict = field(default_factory=dict)


def failure(status, message="no", **headers):
    body = json.dumps({"type": "error", "error": {"type": "api_error", "message": message}})
    named = {name.replace("_", "-"): text for name, text in headers.items()}
    return Raw(status, body, {"retry-after": "0", **named})


def thought(text="Let me think."):
    """Return a thinking block, which the server signs when it sends it."""
    return {"type": "thinking", "thinking": text}


def note(text, *turns, **details):
    """Return one item of an extraction."""
    usual = {"type": "fact", "about": "user", "action": "new"}
    return {"text": text, "turns": list(turns), **usual, **details}


def reading(*notes, **summary):
    """Return the answer to an extraction."""
    summary = {"title": "A talk", "overview": ["They talked."], **summary}
    return {"summary": summary, "notes": list(notes)}


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Signer:
    """Applies the rule on Anthropic's page "Preserved thinking".

    A block is valid while the system prompt, the tools and the messages before it are unchanged.
    Blocks may be left out from the start or the end, but not from between others.
    """

    def __init__(self):
        self._issued = {}

    def signed(self, request, blocks):
        prefix = self._prefix(request, len(request["messages"]))
        sent = [signature for _, signature in self._signatures(request)]
        signed = []
        for block in blocks:
            if block["type"] == "thinking" and "signature" not in block:
                block = {**block, "signature": f"signature-{len(self._issued)}"}
                self._issued[block["signature"]] = (prefix, sent[-1] if sent else None)
                sent.append(block["signature"])
            signed.append(block)
        return signed

    def fault(self, request):
        previous = None
        for number, signature in self._signatures(request):
            prefix, followed = self._issued[signature]
            if prefix != self._prefix(request, number) or previous not in (None, followed):
                return f"messages.{number}: The block is bound to a different conversation."
            previous = signature
        return None

    def _signatures(self, request):
        for number, message in enumerate(request["messages"]):
            for block in blocks_of(message["content"]):
                if block.get("signature") in self._issued:
                    yield number, block["signature"]

    def _prefix(self, request, end):
        earlier = [
            (message["role"], block)
            for message in request["messages"][:end]
            for block in blocks_of(message["content"])
            if block["type"] not in THINKING
        ]
        prefix = json.dumps([request.get("system"), request.get("tools"), earlier])
        return hashlib.sha256(prefix.encode()).hexdigest()


class ModelServer(ThreadingHTTPServer):
    """Answers with `replies` in order, and repeats the last.

    A reply is text, a dict to send as JSON text, `Says`, `Raw`, or a function from the request to
    one of those. Like the real APIs, it rejects unpaired tool calls and thinking that was moved.
    It lists `models`, unless that is None.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = [reading()]
        self.models = ["tiny"]
        self.requests = []
        self.headers = []
        self.paths = []
        self.signer = Signer()
        self.ended = threading.Event()

    def answer(self, *replies):
        self.replies = list(replies)

    def data(self, number=-1):
        """Return what a request for a schema's answer gave the model to read."""
        return json.loads(self.requests[number]["messages"][-1]["content"])

    def reply_to(self, request):
        reply = self.replies.pop(0) if self.replies[1:] else self.replies[0]
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, dict):
            reply = json.dumps(reply)
        return Says(reply) if isinstance(reply, str) else reply


@pytest.fixture
def server(monkeypatch):
    """A running server, at which the anthropic, openai and ollama back ends point."""
    with ModelServer() as server:
        for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OLLAMA_HOST"):
            monkeypatch.setenv(name, server.url)
        monkeypatch.delenv("OLLAMA_API_KEY", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()


def anthropic_fault(messages):
    """Return why Anthropic's API would reject these messages, or None."""
    waiting = []
    for message in messages:
        if set(message) != {"role", "content"} or message["role"] not in ("user", "assistant"):
            return f"not a message: {message}"
        blocks = blocks_of(message["content"])
        texts = [block["text"] for block in blocks if block["type"] == "text"]
        if not blocks or not all(map(str.strip, texts)):
            return "empty content"
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        come_first = all(block["type"] == "tool_result" for block in blocks[: len(results)])
        if sorted(results) != sorted(waiting) or not come_first:
            return f"calls {waiting} have results {results}"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return f"calls {waiting} have no results" if waiting else None


def openai_fault(messages):
    """Return why OpenAI's API would reject these messages, or None."""
    waiting = []
    for message in messages:
        parts = blocks_of(message.get("content") or [])
        if any(part["type"] not in OPENAI_PARTS for part in parts):
            return f"unknown part in {message}"
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                return "a result without its call"
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [call["id"] for call in message.get("tool_calls") or []]
    return f"calls {waiting} have no results" if waiting else None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.models is None or not self.path.endswith("/v1/models"):
            self._send(failure(404))
            return
        models = [{"id": name, "object": "model"} for name in self.server.models]
        self._send(Raw(200, json.dumps({"object": "list", "data": models or None})))

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(request)
        server.headers.append({name.lower(): value for name, value in self.headers.items()})
        server.paths.append(self.path)
        is_openai = self.path.endswith("/chat/completions")
        if is_openai:
            fault = openai_fault(request["messages"])
        else:
            fault = anthropic_fault(request["messages"]) or server.signer.fault(request)
        reply = failure(400, fault) if fault else server.reply_to(request)
        with suppress(ConnectionError):
            if isinstance(reply, Raw):
                self._send(reply)
            elif reply.hang and not request.get("stream"):
                server.ended.wait()
            elif is_openai:
                self._answer_openai(request, reply)
            else:
                self._answer_anthropic(request, reply)

    def log_message(self, *arguments):
        pass

    def _send(self, raw):
        self.send_response(raw.status)
        for name, value in {"content-type": "application/json", **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(raw.body.encode())

    def _answer_anthropic(self, request, reply):
        blocks = self.server.signer.signed(request, reply.blocks)
        if not request.get("stream"):
            self._send(Raw(200, json.dumps(_message(blocks, reply.stop))))
            return
        self._send(Raw(200, "", {"content-type": "text/event-stream"}))
        self._event("message_start", message=_message([], None))
        for index, block in enumerate(blocks):
            start, deltas = _deltas(block)
            self._event("content_block_start", index=index, content_block=start)
            for delta in deltas:
                self._event("content_block_delta", index=index, delta=delta)
            self._event("content_block_stop", index=index)
        if reply.hang:
            self.server.ended.wait()
        elif reply.stop:
            usage = {"output_tokens": OUTPUT_TOKENS}
            self._event("message_delta", delta={"stop_reason": reply.stop}, usage=usage)
            self._event("message_stop")

    def _event(self, kind, **fields):
        data = json.dumps({"type": kind, **fields})
        self.wfile.write(f"event: {kind}\ndata: {data}\n\n".encode())

    def _answer_openai(self, request, reply):
        text = "".join(block.get("text", "") for block in reply.blocks)
        calls = [_openai_call(block) for block in reply.blocks if block["type"] == "tool_use"]
        stop = OPENAI_STOPS.get(reply.stop, reply.stop)
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        if not request.get("stream"):
            message = {"role": "assistant", "content": text or None, "tool_calls": calls or None}
            choice = {"index": 0, "finish_reason": stop, "message": {**message, "annotations": []}}
            body = {"id": "c1", "object": "chat.completion", "choices": [choice], "usage": usage}
            self._send(Raw(200, json.dumps(body)))
            return
        self._send(Raw(200, "", {"content-type": "text/event-stream"}))
        for delta in _openai_deltas(text, calls):
            self._chunk(choices=[{"index": 0, "delta": delta}])
        if stop:
            self._chunk(choices=[{"index": 0, "delta": {}, "finish_reason": stop}])
            self._chunk(choices=[], usage=usage)
            self.wfile.write(b"data: [DONE]\n\n")

    def _chunk(self, **fields):
        data = json.dumps({"id": "c1", "object": "chat.completion.chunk", **fields})
        self.wfile.write(f"data: {data}\n\n".encode())


def _message(blocks, stop):
    return {
        "id": "m1",
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": stop,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _pieces(text):
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def _deltas(block):
    """Return how a block starts in a stream, and the deltas that complete it."""
    if block["type"] == "text":
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"])]
        return {**block, "text": ""}, deltas
    if block["type"] == "tool_use":
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        return {**block, "input": {}}, [delta]
    return block, []


def _openai_call(block):
    function = {"name": block["name"], "arguments": json.dumps(block["input"])}
    return {"id": block["id"], "type": "function", "function": function}


def _openai_deltas(text, calls):
    yield {"role": "assistant", "content": ""}
    for piece in _pieces(text):
        yield {"content": piece}
    for index, call in enumerate(calls):
        function = call["function"]
        yield {"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]}
        for piece in _pieces(function["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
