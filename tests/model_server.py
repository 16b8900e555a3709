"""A loopback server that speaks Anthropic's Messages API, and enough of OpenAI's to take a request."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


@dataclass
class Says:
    """A reply: text or content blocks. With `stop=None` a stream breaks off, and with `hang` it waits first."""

    content: object
    stop: str | None = "end_turn"
    hang: bool = False

    @property
    def blocks(self):
        return (
            [{"type": "text", "text": self.content}]
            if isinstance(self.content, str)
            else self.content
        )


@dataclass
class Raw:
    """Any other HTTP response."""

    status: int
    body: str
    headers: dict = field(default_factory=dict)


def failure(status, message="no", **headers):
    body = json.dumps({"type": "error", "error": {"type": "api_error", "message": message}})
    return Raw(
        status,
        body,
        {"retry-after": "0", **{name.replace("_", "-"): text for name, text in headers.items()}},
    )


def note(text, *turns, **details):
    """One item of an extraction."""
    return {
        "text": text,
        "turns": list(turns),
        "type": "fact",
        "about": "user",
        "action": "new",
        **details,
    }


def reading(*notes, **summary):
    """The answer to an extraction."""
    return {
        "summary": {"title": "A talk", "overview": ["They talked."], **summary},
        "notes": list(notes),
    }


class ModelServer(ThreadingHTTPServer):
    """Answers with `replies` in order, and repeats the last. A reply is text, a dict to send as JSON text, `Says`,
    `Raw`, or a function from the request to one of those. Like the real API, it rejects unpaired tool calls."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = [reading()]
        self.requests = []
        self.headers = []
        self.ended = threading.Event()

    def answer(self, *replies):
        self.replies = list(replies)

    def data(self, number=-1):
        """What a request for a schema's answer gave the model to read."""
        return json.loads(self.requests[number]["messages"][0]["content"])

    def reply_to(self, request):
        reply = self.replies.pop(0) if self.replies[1:] else self.replies[0]
        reply = reply(request) if callable(reply) else reply
        reply = json.dumps(reply) if isinstance(reply, dict) else reply
        return Says(reply) if isinstance(reply, str) else reply


@pytest.fixture
def server(monkeypatch):
    """A running server, at which the anthropic back end points. Import it into a conftest."""
    with ModelServer() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()


def anthropic_fault(messages):
    """Why Anthropic's API would reject these messages, if it would."""
    waiting = []
    for message in messages:
        if set(message) != {"role", "content"} or message["role"] not in ("user", "assistant"):
            return f"not a message: {message}"
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not blocks or any(
            block["type"] == "text" and not block["text"].strip() for block in blocks
        ):
            return "empty content"
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if sorted(results) != sorted(waiting) or any(
            b["type"] != "tool_result" for b in blocks[: len(results)]
        ):
            return f"calls {waiting} have results {results}"
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return f"calls {waiting} have no results" if waiting else None


def openai_fault(messages):
    waiting = []
    for message in messages:
        parts = message.get("content") if isinstance(message.get("content"), list) else []
        if any(
            part["type"] not in ("text", "image_url", "input_audio", "file", "refusal")
            for part in parts
        ):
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
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        is_openai = self.path.endswith("/chat/completions")
        fault = (openai_fault if is_openai else anthropic_fault)(request["messages"])
        reply = failure(400, fault) if fault else self.server.reply_to(request)
        with suppress(ConnectionError):
            if isinstance(reply, Raw):
                self._send(reply)
            elif is_openai:
                self._send(Raw(200, json.dumps(_completion(reply))))
            elif request.get("stream"):
                self._stream(reply)
            elif reply.hang:
                self.server.ended.wait()
            else:
                self._send(Raw(200, json.dumps(_message(reply.blocks, reply.stop))))

    def log_message(self, *arguments):
        pass

    def _send(self, raw):
        self.send_response(raw.status)
        for name, value in {"content-type": "application/json", **raw.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(raw.body.encode())

    def _stream(self, reply):
        self._send(Raw(200, "", {"content-type": "text/event-stream"}))
        self._event("message_start", message=_message([], None))
        for index, block in enumerate(reply.blocks):
            start, deltas = _deltas(block)
            self._event("content_block_start", index=index, content_block=start)
            for delta in deltas:
                self._event("content_block_delta", index=index, delta=delta)
            self._event("content_block_stop", index=index)
        if reply.hang:
            self.server.ended.wait()
        elif reply.stop:
            self._event(
                "message_delta",
                delta={"stop_reason": reply.stop},
                usage={"output_tokens": OUTPUT_TOKENS},
            )
            self._event("message_stop")

    def _event(self, kind, **fields):
        self.wfile.write(
            f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
        )


def _message(blocks, stop):
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    return {
        "id": "m1",
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": stop,
        "usage": usage,
    }


def _completion(reply):
    calls = [
        {
            "id": block["id"],
            "type": "function",
            "function": {"name": block["name"], "arguments": json.dumps(block["input"])},
        }
        for block in reply.blocks
        if block["type"] == "tool_use"
    ]
    text = "".join(block.get("text", "") for block in reply.blocks)
    message = {
        "role": "assistant",
        "content": text or None,
        "tool_calls": calls or None,
        "annotations": [],
    }
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    return {"id": "c1", "object": "chat.completion", "choices": [choice], "usage": usage}


def _deltas(block):
    if block["type"] == "text":
        pieces = [block["text"][start : start + 5] for start in range(0, len(block["text"]), 5)]
        return {**block, "text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces]
    if block["type"] == "tool_use":
        return {**block, "input": {}}, [
            {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        ]
    return block, []
