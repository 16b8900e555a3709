"""The `openai` and `ollama` back ends: any server that speaks Chat Completions."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from memnotes.errors import LLMAccessError, LLMError
from memnotes.llm import shapes
from memnotes.llm.backend import REPLY_SHARE, Json, Reply
from memnotes.llm.connection import Connection, reason_in, token_count
from memnotes.llm.endpoint import Endpoint
from memnotes.llm.replies import answer_in, quotable, with_schema
from memnotes.settings import Settings
from memnotes.text.tokens import estimate_tokens
from memnotes.vault.names import random_id

if TYPE_CHECKING:
    import httpx2
    import openai

OPENAI_MODEL = "gpt-6-luna"
# What Ollama gives a model unless it is told otherwise. It cuts a longer prompt silently.
LOCAL_CONTEXT_TOKENS = 4096

_MOST_REPLY_TOKENS = 16_000
_MOST_MODELS_NAMED = 8
# Parameters that some servers or models refuse, and the words by which such a refusal is known.
_OPTIONAL_PARAMETERS = {
    "response_format": re.compile(r"response.format|schema|structured output|grammar", re.I),
    "stream_options": re.compile(r"stream_options"),
    "max_tokens": re.compile(r"max_tokens"),
    "tools": re.compile(r"support (?:tool|function)|tools? (?:param|choice|use|are not)", re.I),
}
_BAD_STOPS = {
    "length": "the model's reply was cut off at its length limit; "
    "give the server a larger context and raise llm_context, or use a stronger model",
    "content_filter": "the model refused to answer",
    "error": "the server failed in the middle of the reply; try again",
}
_BASIC_HEADERS = ("host", "accept", "content-type", "content-length", "user-agent")


class OpenAIBackend:
    """Calls a Chat Completions server, and stops sending any parameter that it refuses."""

    def __init__(self, settings: Settings) -> None:
        self.input_tokens = self.output_tokens = 0
        self._settings = settings
        self._endpoint = Endpoint(settings)
        self.context_tokens = settings.llm_context or None
        if self.context_tokens is None and (settings.llm == "ollama" or self._endpoint.is_loopback):
            self.context_tokens = LOCAL_CONTEXT_TOKENS
        self.has_tools = True
        # Parameters that were changed after a refusal. One with the value None is left out.
        self._overrides: dict[str, str | None] = {}

    def complete(self, instructions: str, prompt: str, schema: Json) -> dict[str, Any]:
        named_schema = {"name": "answer", "schema": dict(schema), "strict": True}
        request = {
            "model": self._model,
            "messages": [
                {"role": "system", "content": with_schema(instructions, schema)},
                {"role": "user", "content": prompt},
            ],
            "response_format": {"type": "json_schema", "json_schema": named_schema},
        }
        reply = _Completion(lambda _: None)
        self._send(request, reply)
        return answer_in(reply.text, schema)

    def chat(
        self,
        system: str,
        messages: Sequence[Json],
        tools: Sequence[Json],
        on_text: Callable[[str], None],
    ) -> Reply:
        opening = [{"role": "system", "content": system}] if system else []
        has_chat_model = _is_chosen(self._settings, "chat_model")
        request = {
            "model": self._settings.chat_model if has_chat_model else self._model,
            "messages": opening + shapes.for_openai(map(dict, messages)),
            "tools": [_function(tool) for tool in tools] or None,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        reply = _Completion(on_text)
        self._send(request, reply)
        calls = [{**call, "id": call["id"] or f"call_{random_id()}"} for call in reply.calls]
        return Reply(shapes.blocks_of(reply.text) + shapes.calls_in({"tool_calls": calls}))

    def _send(self, request: dict[str, Any], reply: _Completion) -> None:
        """Send a request, without any parameter that the server refuses, and fill in `reply`."""
        client = self._client
        request = {**request, "max_tokens": self._room_for_reply(request)}
        self._connection.call(
            lambda: reply.fetch(client, self._accepted(request)),
            request["model"],
            # Text that the user has seen cannot be taken back.
            may_retry=lambda: not reply.text,
            adapt=lambda reason: self._learn_from(reason, self._accepted(request)),
        )
        self.input_tokens += token_count(reply.usage, "prompt_tokens")
        self.output_tokens += token_count(reply.usage, "completion_tokens")
        if not reply.has_begun:
            raise self._connection.not_the_api()
        if reply.stop is None:
            raise LLMError("the model's reply broke off before its end")
        if reply.stop in _BAD_STOPS:
            raise LLMError(_BAD_STOPS[reply.stop])

    def _accepted(self, request: Json) -> dict[str, Any]:
        """Return a request as the server takes it, as far as that is known."""
        merged = {**request, **self._overrides}
        return {name: value for name, value in merged.items() if value is not None}

    def _learn_from(self, reason: str, sent: Json) -> bool:
        """Change later requests to avoid a refusal. Return whether there was anything to change."""
        # OpenAI's reasoning models take tools in this API only with their reasoning turned off.
        if "reasoning_effort" in reason and "tools" in sent and "reasoning_effort" not in sent:
            self._overrides["reasoning_effort"] = "none"
            return True
        for name, refusal in _OPTIONAL_PARAMETERS.items():
            if name in sent and refusal.search(reason):
                self._overrides[name] = None
                self.has_tools = "tools" not in self._overrides
                return True
        return False

    def _room_for_reply(self, request: Json) -> int | None:
        """Return a limit for a local model, which may otherwise repeat itself without end."""
        if self.context_tokens is None or self._endpoint.is_providers_own:
            return None
        prompt = json.dumps([request["messages"], request.get("tools")], ensure_ascii=False)
        room = self.context_tokens - estimate_tokens(prompt)
        return min(max(room, int(self.context_tokens * REPLY_SHARE)), _MOST_REPLY_TOKENS)

    @cached_property
    def _model(self) -> str:
        """Return the model setting, or else OpenAI's small model, or the server's only model."""
        if _is_chosen(self._settings, "model"):
            return self._settings.model
        if self._endpoint.is_providers_own:
            return OPENAI_MODEL
        offered = self._connection.call(partial(_models_offered, self._client), "")
        if len(offered) == 1:
            return offered[0]
        # A gateway may offer either default among many others.
        for default in (self._settings.model, OPENAI_MODEL):
            if default in offered:
                return default
        if not offered and self._endpoint.backend == "openai":
            return OPENAI_MODEL
        server = quotable(self._endpoint.address)
        if not offered:
            raise LLMAccessError(f"{server} has no model yet; get one with `ollama pull NAME`")
        names = quotable(", ".join(offered[:_MOST_MODELS_NAMED]))
        raise LLMAccessError(
            f"{server} has {len(offered)} models ({names}); "
            "choose one with: memnotes config model NAME"
        )

    @cached_property
    def _connection(self) -> Connection:
        try:
            import openai
        except ImportError:
            raise LLMAccessError(
                f"the {self._endpoint.backend} back end needs the openai extra; "
                "install memnotes again with that extra"
            ) from None
        return Connection(self._endpoint, self._settings.llm_timeout, openai, "a chat completion")

    @cached_property
    def _client(self) -> openai.OpenAI:
        key = self._endpoint.checked_key()
        connection = self._connection
        import openai

        address = self._endpoint.address.rstrip("/")
        is_ollama = self._endpoint.backend == "ollama"
        if not urlsplit(address).path or (is_ollama and not address.endswith("/v1")):
            address += "/v1"
        hooks = [partial(_without_openai_account, key)] if is_ollama else []
        return connection.open(openai.OpenAI, address, event_hooks={"request": hooks})


class _Completion:
    """A reply, put together from a whole response or from the pieces of a stream."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self.text = ""
        self.calls: list[dict[str, Any]] = []
        self.stop: str | None = None
        self.usage: object = None
        self.has_begun = False

    def fetch(self, client: openai.OpenAI, request: dict[str, Any]) -> None:
        self.calls = []
        response = client.chat.completions.create(**request)
        if not request.get("stream"):
            if reason := reason_in(getattr(response, "error", None)):
                raise LLMError(f"the server reported an error ({quotable(reason)})")
            choice = response.choices[0]
            self.usage = response.usage
            self._add(choice.message, choice.finish_reason or "stop")
            return
        with response:
            for chunk in response:
                self.usage = chunk.usage or self.usage
                for choice in chunk.choices or ():
                    self._add(choice.delta, choice.finish_reason)

    def _add(self, piece: Any, stop: object) -> None:
        self.has_begun = True
        if getattr(piece, "refusal", None):
            self.stop = "content_filter"
        elif stop and not self.stop:
            self.stop = str(stop)
        # Some servers send a list of thinking and text blocks in place of a text.
        if text := shapes.text_of({"content": getattr(piece, "content", None)}):
            self.text += text
            self._on_text(text)
        for call in getattr(piece, "tool_calls", None) or ():
            self._add_to_call(call)

    def _add_to_call(self, piece: Any) -> None:
        """Add a piece of a tool call. The first has its name, and later ones more arguments."""
        index = getattr(piece, "index", None)
        call = next((call for call in reversed(self.calls) if call["index"] == index), None)
        name = getattr(piece.function, "name", None)
        # Some servers give every call the index 0, some give no id, and some repeat the name.
        is_same_call = call and call["id"] and piece.id in (None, "", call["id"])
        if call is None or (name and not is_same_call):
            call = {"index": index, "id": piece.id, "function": {"name": "", "arguments": ""}}
            self.calls.append(call)
        arguments = getattr(piece.function, "arguments", None) or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        call["function"]["name"] = name or call["function"]["name"]
        call["function"]["arguments"] += arguments


def _is_chosen(settings: Settings, name: str) -> bool:
    """Tell whether the user set a model. The defaults are those of the anthropic back end."""
    return getattr(settings, name) not in ("", getattr(Settings(), name))


def _models_offered(client: openai.OpenAI) -> list[str]:
    """Return the names of a server's models, or none if it does not list them."""
    import openai

    try:
        models = client.models.list().data
    except openai.APIStatusError as error:
        if error.status_code in (404, 405, 501):
            return []
        raise
    return [str(model.id) for model in models or ()]


def _function(tool: Json) -> dict[str, Any]:
    function = {
        "name": tool["name"],
        "description": tool.get("description", ""),
        "parameters": tool["input_schema"],
    }
    return {"type": "function", "function": function}


def _without_openai_account(key: str, request: httpx2.Request) -> None:
    """Remove the headers that the SDK takes from OPENAI_* variables, which are not for Ollama."""
    for name in list(request.headers):
        if name.lower() not in _BASIC_HEADERS:
            del request.headers[name]
    if key:
        request.headers["authorization"] = f"Bearer {key}"
