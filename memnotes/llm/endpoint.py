"""Which address a back end talks to, and which key it may send there."""

from __future__ import annotations

import ipaddress
import os
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from memnotes.errors import LLMAccessError
from memnotes.llm.replies import quotable
from memnotes.settings import Settings


class _Provider(NamedTuple):
    usual_address: str
    address_variable: str
    key_variables: tuple[str, ...]


_PROVIDERS = {
    "anthropic": _Provider(
        "https://api.anthropic.com",
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ),
    "openai": _Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)),
    "ollama": _Provider("http://localhost:11434", "OLLAMA_HOST", ("OLLAMA_API_KEY",)),
}
_BACKEND_OF_HOST = {"api.anthropic.com": "anthropic", "api.openai.com": "openai"}
_OLLAMA_PORT = 11434


class Endpoint:
    """The server of the anthropic, openai or ollama back end.

    Each back end reads only its own variables, so a key never goes to another provider's address.
    """

    def __init__(self, settings: Settings) -> None:
        self.backend = settings.llm
        self._provider = _PROVIDERS[settings.llm]
        self.key_variable = self._provider.key_variables[0]
        from_environment = os.environ.get(self._provider.address_variable, "").strip()
        if from_environment and self.backend == "ollama":
            from_environment = _ollama_address(from_environment)
        self.address = settings.base_url or from_environment or self._provider.usual_address
        self.host = _host(self.address)

    @property
    def is_providers_own(self) -> bool:
        """Whether this is Anthropic's or OpenAI's own API."""
        return self.host in _BACKEND_OF_HOST

    @property
    def is_loopback(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host == "localhost" or self.host.endswith(".localhost")
        return address.is_loopback or address.is_unspecified

    def checked_key(self) -> str:
        """Return the key to send, or "" for none. Raises LLMAccessError if no call could work."""
        if not self.host:
            raise LLMAccessError(
                f"{quotable(self.address)!r} is not an address; "
                "write base_url like http://localhost:8080"
            )
        owner = _BACKEND_OF_HOST.get(self.host, self.backend)
        if owner != self.backend:
            raise LLMAccessError(
                f"{self.host} belongs to the {owner} back end, not to {self.backend}; "
                f"choose {owner}, or change base_url or {self._provider.address_variable}"
            )
        keys = [os.environ.get(name, "").strip() for name in self._provider.key_variables]
        key = next(filter(None, keys), "")
        if not key and self.is_providers_own:
            raise LLMAccessError(
                f"{self.key_variable} is not set; set it, or set base_url to a local server"
            )
        if not (key.isascii() and key.isprintable()):
            raise LLMAccessError(
                f"{self.key_variable} holds characters that no key has; set it again"
            )
        return key


def _host(address: str) -> str:
    """Return the host of an HTTP address, or "" if it is not one."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname.removesuffix(".")
    return ""


def _ollama_address(host: str) -> str:
    """Complete OLLAMA_HOST, in which Ollama lets people leave out the scheme, host or port."""
    if "://" in host:
        return host
    with suppress(ValueError):
        parts = urlsplit(f"http://{host}")
        name = parts.hostname or "localhost"
        # A server listens on these to accept anyone, but a client cannot always connect to them.
        if name in ("0.0.0.0", "::"):
            name = "localhost"
        elif ":" in name:
            name = f"[{name}]"
        return f"http://{name}:{parts.port or _OLLAMA_PORT}{parts.path}"
    return host
