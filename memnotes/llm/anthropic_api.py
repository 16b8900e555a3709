"""The `anthropic` back end: Anthropic's API, or a local server that speaks it."""

from __future__ import annotations

import ipaddress
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from memnotes.errors import LLMAccessError, LLMError
from memnotes.llm.backend import Json, Reply
from memnotes.llm.replies import answer_in, quotable, with_schema
from memnotes.settings import Settings

if TYPE_CHECKING:
    import anthropic

_USUAL_HOST = "api.anthropic.com"
# Thinking counts toward this too.
_MAX_TOKENS = 16_000
# The SDK's own retries would obey any Retry-After, however long.
_RETRY_WAITS = (0.5, 2.0)
_LONGEST_WAIT = 20.0
_ACCESS_REMEDIES = {
    401: "check ANTHROPIC_API_KEY",
    402: "check the account's billing",
    403: "check what the key may use",
    404: "check the model, chat_model and base_url settings",
    429: "wait, or raise the account's limit",
}
# An empty account is reported as a bad request.
_OUT_OF_CREDIT = re.compile(r"credit balance|usage limit|quota", re.IGNORECASE)
_BAD_STOPS = {
    "max_tokens": "the model's reply was cut off at its length limit",
    "model_context_window_exceeded": "the model's reply was cut off, as its context window is full",
    "refusal": "the model refused to answer",
    "schema_enforcement_failed": "the model could not keep to the schema",
    None: "the model's reply broke off before its end",
}


class AnthropicBackend:
    has_tools = True

    def __init__(self, settings: Settings) -> None:
        self.input_tokens = self.output_tokens = 0
        self._settings = settings
        self._address = (
            settings.base_url or os.environ.get("ANTHROPIC_BASE_URL") or f"https://{_USUAL_HOST}"
        )
        self._client: anthropic.Anthropic | None = None
        self._is_down = False

    def complete(self, instructions: str, prompt: str, schema: Json) -> dict[str, Any]:
        def create(client: anthropic.Anthropic) -> object:
            return client.messages.create(
                model=self._settings.model,
                max_tokens=_MAX_TOKENS,
                system=with_schema(instructions, schema),
                messages=[{"role": "user", "content": prompt}],
                output_config={"format": {"type": "json_schema", "schema": dict(schema)}},
            )

        blocks = self._call(create, may_retry=lambda: True)
        return answer_in(
            "".join(str(block.get("text")) for block in blocks if block.get("type") == "text"),
            schema,
        )

    def chat(
        self,
        system: str,
        messages: Sequence[Json],
        tools: Sequence[Json],
        on_text: Callable[[str], None],
    ) -> Reply:
        request: dict[str, Any] = {"system": system, "messages": messages, "tools": tools}
        shown: list[str] = []

        def stream(client: anthropic.Anthropic) -> object:
            given = {name: value for name, value in request.items() if value}
            started = False
            with client.messages.stream(
                model=self._settings.chat_model, max_tokens=_MAX_TOKENS, **given
            ) as events:
                for event in events:
                    started = True
                    if event.type == "text":
                        shown.append(event.text)
                        on_text(event.text)
                return events.get_final_message() if started else None

        # Text that the user has seen cannot be taken back.
        return Reply(self._call(stream, may_retry=lambda: not shown))

    def _call(
        self, send: Callable[[anthropic.Anthropic], object], may_retry: Callable[[], bool]
    ) -> list[dict[str, Any]]:
        """Once retrying has not helped, calls get one try until one succeeds, so a batch is not held up."""
        client = self._client = self._client or _connect(self._address, self._settings.llm_timeout)
        import anthropic
        import httpx2

        waits = [] if self._is_down else list(_RETRY_WAITS)
        while True:
            try:
                message = send(client)
            except (anthropic.AnthropicError, httpx2.HTTPError) as error:
                wait = _wait_after(error, waits.pop(0)) if waits and may_retry() else None
                if wait is None:
                    self._is_down = not waits
                    raise self._failure(error) from None
                time.sleep(wait)
            except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
                # The SDK does not validate what a server sends, and trips over it in many ways.
                if isinstance(error, RuntimeError) and type(error) is not RuntimeError:
                    raise  # From `on_text`: this is how a command line ends on a closed pipe.
                raise self._not_the_api() from error
            else:
                self._is_down = False
                return self._content(message)

    def _content(self, message: Any) -> list[dict[str, Any]]:
        if not isinstance(getattr(message, "content", None), list):
            raise self._not_the_api()
        usage = message.usage
        self.input_tokens += _count(
            usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"
        )
        self.output_tokens += _count(usage, "output_tokens")
        if (reason := message.stop_reason) not in ("end_turn", "stop_sequence", "tool_use"):
            raise LLMError(
                _BAD_STOPS.get(
                    reason and str(reason), f"the model stopped early ({quotable(str(reason))})"
                )
            )
        blocks = (block for block in message.content if hasattr(block, "model_dump"))
        return [block.model_dump(exclude_none=True, warnings=False) for block in blocks]

    def _failure(self, error: Exception) -> LLMError:
        import anthropic

        server = quotable(self._address)
        if _is_timeout(error):
            return LLMError(
                f"{server} did not answer in {self._settings.llm_timeout} s; raise the llm_timeout setting"
            )
        if not isinstance(error, anthropic.APIStatusError):
            return LLMError(
                f"the connection to {server} failed ({quotable(str(error.__cause__ or error))})"
            )
        said = quotable(str(error.api_message or error.response.reason_phrase))
        status = (
            402 if error.status_code == 400 and _OUT_OF_CREDIT.search(said) else error.status_code
        )
        if status in _ACCESS_REMEDIES:
            return LLMAccessError(
                f"{server} answered {error.status_code} ({said}); {_ACCESS_REMEDIES[status]}"
            )
        return LLMError(
            f"{server} {'broke off' if status == 200 else f'answered {status}'} ({said})"
        )

    def _not_the_api(self) -> LLMError:
        return LLMError(
            f"the reply from {quotable(self._address)} is not an Anthropic message; check base_url"
        )


def _connect(address: str, timeout: int) -> anthropic.Anthropic:
    """The key is always passed outright: without one, the SDK would look for profiles on disk."""
    host = _host(address)
    key = (
        os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN") or ""
    ).strip()
    if not key and host == _USUAL_HOST:
        raise LLMAccessError(
            "ANTHROPIC_API_KEY is not set; set it, or set base_url to a local server"
        )
    if not (key.isascii() and key.isprintable()):
        raise LLMAccessError("ANTHROPIC_API_KEY holds characters that no key has; set it again")
    import anthropic
    import httpx2

    try:
        # A redirect would send the conversation to an address that the user did not choose.
        http = anthropic.DefaultHttpxClient(
            trust_env=not _is_loopback(host), follow_redirects=False
        )
        return anthropic.Anthropic(
            api_key=key or "no-key",
            base_url=address.rstrip("/").removesuffix("/v1"),
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=0,
            http_client=http,
        )
    except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
        raise LLMAccessError(
            f"cannot set up the connection ({quotable(str(error))}); check any proxy"
        ) from None


def _host(address: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    raise LLMAccessError(
        f"{quotable(address)!r} is not an address; write base_url like http://localhost:8080"
    )


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _wait_after(error: Exception, usual: float) -> float | None:
    """Seconds until another try, or None if there is no point in one."""
    import anthropic

    if not isinstance(error, anthropic.APIStatusError):
        return None if _is_timeout(error) else usual
    # 200 is an error in the middle of a stream.
    passing = error.status_code in (200, 408, 409, 429) or error.status_code >= 500
    if not passing or error.response.headers.get("x-should-retry") == "false":
        return None
    asked = error.response.headers.get("retry-after", "")
    wait = float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else usual
    return wait if wait <= _LONGEST_WAIT else None


def _is_timeout(error: Exception) -> bool:
    import anthropic
    import httpx2

    return isinstance(error, anthropic.APITimeoutError | httpx2.TimeoutException)


def _count(usage: object, *names: str) -> int:
    return sum(count for name in names if isinstance(count := getattr(usage, name, None), int))
