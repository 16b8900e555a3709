"""A Python function as the model."""

from __future__ import annotations

import inspect
from collections.abc import Callable

from memnotes.errors import LLMAccessError, LLMError
from memnotes.llm.plain import ACCESS_DENIED, PlainTextBackend
from memnotes.llm.replies import quotable
from memnotes.settings import Settings


class FunctionBackend(PlainTextBackend):
    """Calls a function with the prompt. Whatever the function raises becomes an LLMError."""

    kind = "function"

    def __init__(self, settings: Settings, function: Callable[[str], object]) -> None:
        super().__init__(settings)
        self._function = function

    def _ask(self, prompt: str, on_text: Callable[[str], None]) -> str:
        try:
            reply = self._function(prompt)
        except LLMError:
            raise
        except Exception as error:
            cause = quotable(f"{type(error).__name__}: {error}")
            failure = LLMAccessError if ACCESS_DENIED.search(cause) else LLMError
            raise failure(f"the llm function raised {cause}") from error
        if inspect.iscoroutine(reply):
            reply.close()
            raise LLMAccessError("the llm function is async; give one that returns the reply")
        if not isinstance(reply, str):
            raise LLMError(
                f"the llm function returned {type(reply).__name__}; it must return the reply's text"
            )
        self._count(len(prompt.encode(errors="replace")), len(reply.encode(errors="replace")))
        on_text(reply)
        return reply
