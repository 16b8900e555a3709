"""The base of the back ends that take one text and return one text."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from memnotes.errors import LLMAccessError, LLMError
from memnotes.llm.backend import Json, Reply
from memnotes.llm.replies import answer_in, quotable, with_schema
from memnotes.llm.shapes import text_of
from memnotes.settings import Settings
from memnotes.text.safe import printable

ACCESS_DENIED = re.compile(
    r"api[ _-]?key|no key found|unauthori[sz]ed|authenticat|not logged in|/login|quota"
    r"|credit balance|(?:usage|rate)[ _]limit|hit your .{0,20}limit"
    r"|\b(?:error|status|code|http)\W{1,3}(?:40[123]|429)\b",
    re.IGNORECASE,
)
_BYTES_PER_TOKEN = 4
_LONGEST_NOTICE = 300
_CHAT_TASK = "Write the assistant's next reply in this conversation, and nothing else."


class PlainTextBackend(ABC):
    """A model with no tools and no report of usage, so the token counts are estimates."""

    has_tools = False
    # What error messages call it.
    kind: str

    def __init__(self, settings: Settings) -> None:
        self.input_tokens = self.output_tokens = 0
        self.context_tokens = settings.llm_context or None
        self._settings = settings

    def complete(self, instructions: str, prompt: str, schema: Json) -> dict[str, Any]:
        text = self._ask(f"{with_schema(instructions, schema)}\n\n{prompt}\n", lambda _: None)
        try:
            return answer_in(printable(text), schema)
        except LLMError:
            # Some programs print a notice as if it were the answer, and exit with 0.
            if len(text) < _LONGEST_NOTICE and "{" not in text and ACCESS_DENIED.search(text):
                raise LLMAccessError(
                    f"the {self.kind} said {quotable(text)!r}; check its login and limits"
                ) from None
            raise

    def chat(
        self,
        system: str,
        messages: Sequence[Json],
        tools: Sequence[Json],
        on_text: Callable[[str], None],
    ) -> Reply:
        parts = [system, _CHAT_TASK]
        for message in messages:
            if said := text_of(message):
                parts.append(f"{message['role'].capitalize()}: {said}")
        text = self._ask("\n\n".join(filter(None, parts)) + "\n", on_text)
        return Reply([{"type": "text", "text": text}])

    @abstractmethod
    def _ask(self, prompt: str, on_text: Callable[[str], None]) -> str:
        """Return the reply to a prompt, and pass it to `on_text` as it comes."""

    def _count(self, sent_bytes: int, received_bytes: int) -> None:
        self.input_tokens += math.ceil(sent_bytes / _BYTES_PER_TOKEN)
        self.output_tokens += math.ceil(received_bytes / _BYTES_PER_TOKEN)
