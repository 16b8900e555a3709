"""Calling a server through its SDK: the set-up, the retries, and what each failure means."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

from memnotes.errors import LLMAccessError, LLMError
from memnotes.llm.endpoint import Endpoint
from memnotes.llm.replies import quotable

T = TypeVar("T")

# The SDKs' own retries would obey any Retry-After, however long.
_RETRY_WAITS = (0.5, 2.0)
_LONGEST_WAIT = 20.0
_CONNECT_SECONDS = 10
# An error in the middle of a stream comes with status 200.
_BROKE_OFF = 200
_PASSING_STATUSES = (_BROKE_OFF, 408, 409, 429)
_REFUSAL_STATUSES = (400, 422, 500, 501)
# An empty account is reported as a bad request, or as a rate limit.
_OUT_OF_CREDIT = re.compile(r"credit balance|usage limit|quota", re.IGNORECASE)
_TOO_LONG = re.compile(r"context (?:size|length|window)|prompt is too long", re.IGNORECASE)
# The SDKs do not validate what a server sends, and trip over it with any of these.
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RuntimeError)


class Connection:
    """A client of Anthropic's or OpenAI's SDK, which have the same design.

    `sdk` is the SDK's module. `api_name` says what a reply should be, as in "a chat completion".
    """

    def __init__(self, endpoint: Endpoint, seconds: int, sdk: Any, api_name: str) -> None:
        self._endpoint = endpoint
        self._server = quotable(endpoint.address)
        self._seconds = seconds
        self._sdk = sdk
        self._api_name = api_name
        self._is_down = False

    def open(self, client_class: Callable[..., T], base_url: str, **http_options: Any) -> T:
        """Return the SDK's client. Raises LLMAccessError."""
        import httpx2

        # Without a key, an SDK would look for credentials on disk.
        key = self._endpoint.checked_key() or "no-key"
        timeout = httpx2.Timeout(self._seconds, connect=min(self._seconds, _CONNECT_SECONDS))
        try:
            # A redirect would send the conversation to an address that the user did not choose.
            http = self._sdk.DefaultHttpxClient(
                trust_env=not self._endpoint.is_loopback, follow_redirects=False, **http_options
            )
            return client_class(
                api_key=key, base_url=base_url, timeout=timeout, max_retries=0, http_client=http
            )
        except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
            raise LLMAccessError(
                f"cannot set up the connection ({quotable(str(error))}); check any proxy"
            ) from None

    def call(
        self,
        send: Callable[[], T],
        model: str,
        may_retry: Callable[[], bool] = lambda: True,
        adapt: Callable[[str], bool] = lambda reason: False,
    ) -> T:
        """Return what `send` returns, and try it again after a passing failure. Raises LLMError.

        `adapt` gets the server's reason for refusing a request, and returns whether it changed
        what `send` will send.

        Once retrying has not helped, calls get one try each until one succeeds, so that a server
        which is down does not hold up a batch.
        """
        import httpx2

        waits = [] if self._is_down else list(_RETRY_WAITS)
        while True:
            try:
                result = send()
            except (self._sdk.APIError, httpx2.HTTPError) as error:
                is_refusal = getattr(error, "status_code", None) in _REFUSAL_STATUSES
                if is_refusal and adapt(reason_in(getattr(error, "body", None))):
                    continue
                wait = None
                if waits and may_retry():
                    wait = self._wait_after(error, waits.pop(0))
                if wait is None:
                    self._is_down = not waits
                    raise self._failure(error, model) from None
                time.sleep(wait)
            except _UNREADABLE as error:
                # A subclass comes from `on_text`: that is how click ends on a closed pipe.
                if isinstance(error, RuntimeError) and type(error) is not RuntimeError:
                    raise
                raise self.not_the_api() from error
            else:
                self._is_down = False
                return result

    def not_the_api(self) -> LLMError:
        return LLMError(f"the reply from {self._server} is not {self._api_name}; check base_url")

    def _wait_after(self, error: Exception, usual: float) -> float | None:
        """Return the seconds until another try, or None if there is no point in one."""
        if not isinstance(error, self._sdk.APIStatusError):
            return None if self._is_timeout(error) else usual
        headers = error.response.headers
        may_pass = error.status_code in _PASSING_STATUSES or error.status_code >= 500
        if not may_pass or headers.get("x-should-retry") == "false":
            return None
        asked = headers.get("retry-after", "")
        wait = float(asked) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked) else usual
        return wait if wait <= _LONGEST_WAIT else None

    def _is_timeout(self, error: Exception) -> bool:
        import httpx2

        return isinstance(error, (self._sdk.APITimeoutError, httpx2.TimeoutException))

    def _failure(self, error: Exception, model: str) -> LLMError:
        if self._is_timeout(error):
            return LLMError(
                f"{self._server} did not answer in {self._seconds} s; raise the llm_timeout setting"
            )
        if isinstance(error, self._sdk.APIStatusError):
            reason = reason_in(error.body) or error.response.reason_phrase
            return self._rejection(error.status_code, quotable(reason), model)
        if reason := reason_in(getattr(error, "body", None)):
            return self._rejection(_BROKE_OFF, quotable(reason), model)
        if self._endpoint.backend == "ollama":
            remedy = "start it with `ollama serve`, or correct base_url"
        elif self._endpoint.is_providers_own:
            remedy = "check the network"
        else:
            remedy = "start the server, or correct base_url"
        cause = quotable(str(error.__cause__ or error))
        return LLMError(f"the connection to {self._server} failed ({cause}); {remedy}")

    def _rejection(self, status: int, reason: str, model: str) -> LLMError:
        what_happened = "broke off" if status == _BROKE_OFF else f"answered {status}"
        message = f"{self._server} {what_happened} ({reason})"
        if remedy := self._access_remedy(status, reason, model):
            return LLMAccessError(f"{message}; {remedy}")
        if _TOO_LONG.search(reason):
            return LLMError(f"{message}; set llm_context to the size of the server's context")
        return LLMError(message)

    def _access_remedy(self, status: int, reason: str, model: str) -> str | None:
        """Return the remedy for a failure that every further call would meet too."""
        if status == 402 or (status in (400, 429) and _OUT_OF_CREDIT.search(reason)):
            return "check the account's billing"
        if status == 404 and self._endpoint.backend == "ollama" and "model" in reason:
            return f"run `ollama pull {quotable(model)}`, or change the model setting"
        remedies = {
            401: f"check {self._endpoint.key_variable}",
            403: "check what the key may use",
            404: "check the model, chat_model and base_url settings",
            429: "wait, or raise the account's limit",
        }
        return remedies.get(status)


def token_count(usage: object, *names: str) -> int:
    """Add up the named counts of a reply's usage. A server may leave out any of them."""
    counts = (getattr(usage, name, None) for name in names)
    return sum(count for count in counts if isinstance(count, int))


def reason_in(body: object) -> str:
    """Return the message in an error's JSON body, which servers nest in different ways."""
    if isinstance(body, list) and body:
        return reason_in(body[0])
    if not isinstance(body, dict):
        is_text = isinstance(body, str) and not body.lstrip().startswith("<")
        return str(body) if is_text else ""
    return reason_in(body.get("error") or body.get("message") or str(body.get("detail", "")))
