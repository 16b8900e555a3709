"""The `anthropic` back end: Anthropic's API, or a local server that speaks it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from memnotes.errors import LLMError
from memnotes.llm.backend import Json, Reply
from memnotes.llm.connection import Connection, token_count
from memnotes.llm.endpoint import Endpoint
from memnotes.llm.replies import answer_in, quotable, with_schema
from memnotes.settings import Settings

if TYPE_CHECKING:
    import anthropic

# Thinking counts toward this too.
_MAX_TOKENS = 16_000
_GOOD_STOPS = ("end_turn", "stop_sequence", "tool_use")
_BAD_STOPS = {
    "max_tokens": "the model's reply was cut off at its length limit",
    "model_context_window_exceeded": "the model's reply was cut off, as its context window is full",
    "refusal": "the model refused to answer",
    "schema_enforcement_failed": "the model could not keep to the schema",
    "": "the model's reply broke off before its end",
}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicBackend:
    """Calls a Messages API server through Anthropic's SDK."""

    has_tools = True

    def __init__(self, settings: Settings) -> None:
        self.input_tokens = self.output_tokens = 0
        self.context_tokens = settings.llm_context or None
        self._settings = settings
        self._endpoint = Endpoint(settings)

    def complete(self, instructions: str, prompt: str, schema: Json) -> dict[str, Any]:
        client, model = self._client, self._settings.model
        import anthropic

        # The API refuses some keywords, such as maxItems. The SDK moves them into descriptions.
        accepted = anthropic.transform_schema(dict(schema))

        def create() -> object:
            return client.messages.create(
                model=model,
                max_tokens=_MAX_TOKENS,
                system=with_schema(instructions, schema),
                messages=[{"role": "user", "content": prompt}],
                output_config={"format": {"type": "json_schema", "schema": accepted}},
            )

        blocks = self._blocks_of(self._connection.call(create, model))
        texts = [str(block.get("text")) for block in blocks if block.get("type") == "text"]
        return answer_in("".join(texts), schema)

    def chat(
        self,
        system: str,
        messages: Sequence[Json],
        tools: Sequence[Json],
        on_text: Callable[[str], None],
    ) -> Reply:
        client, model = self._client, self._settings.chat_model
        parts: dict[str, Any] = {"system": system, "messages": messages, "tools": tools}
        request = {name: value for name, value in parts.items() if value}
        shown: list[str] = []

        def stream() -> object:
            started = False
            with client.messages.stream(model=model, max_tokens=_MAX_TOKENS, **request) as events:
                for event in events:
                    started = True
                    if event.type == "text":
                        shown.append(event.text)
                        on_text(event.text)
                return events.get_final_message() if started else None

        # Text that the user has seen cannot be taken back.
        message = self._connection.call(stream, model, may_retry=lambda: not shown)
        return Reply(self._blocks_of(message))

    @cached_property
    def _connection(self) -> Connection:
        import anthropic

        seconds = self._settings.llm_timeout
        return Connection(self._endpoint, seconds, anthropic, "an Anthropic message")

    @cached_property
    def _client(self) -> anthropic.Anthropic:
        self._endpoint.checked_key()  # Fail before the SDK is imported, which is slow.
        import anthropic

        address = self._endpoint.address.rstrip("/").removesuffix("/v1")
        return self._connection.open(anthropic.Anthropic, address)

    def _blocks_of(self, message: Any) -> list[dict[str, Any]]:
        """Count a reply's tokens, and return its content. Raises LLMError unless it is whole."""
        if not isinstance(getattr(message, "content", None), list):
            raise self._connection.not_the_api()
        self.input_tokens += token_count(message.usage, *_INPUT_COUNTS)
        self.output_tokens += token_count(message.usage, "output_tokens")
        reason = str(message.stop_reason or "")
        if reason not in _GOOD_STOPS:
            raise LLMError(_BAD_STOPS.get(reason, f"the model stopped early ({quotable(reason)})"))
        blocks = (block for block in message.content if hasattr(block, "model_dump"))
        return [block.model_dump(exclude_none=True, warnings=False) for block in blocks]
