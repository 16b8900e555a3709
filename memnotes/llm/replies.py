"""Making sense of what a model or its program sends back."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from memnotes.errors import LLMError
from memnotes.text.safe import one_line

_TYPES: dict[str, type] = {"object": dict, "array": list, "string": str}
_OBJECT_START = re.compile(r'\{\s*"')
# Each failed attempt may read to the end of the reply.
_MOST_ATTEMPTS = 300
_THINKING = re.compile(r"\A\s*<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)", re.DOTALL)
_KEY_LIKE = re.compile(r"\bsk-[\w*-]+|[\w-]*[A-Za-z0-9]{20,}[\w-]*|(?<=://)[^/@\s]+(?=@)")
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_NOTICE = re.compile(
    r"""\W*(?:
        # An apology.
        (?:i(?:'m|\ am)\ (?:\w+\ )?)?sorry(?:,|\.|\ but)
        | i\ apologi[sz]e\b | (?:my\ )?apologies\b | as\ an\ ai\b
        # A refusal.
        | (?:unfortunately,?\ )?i(?:\ can(?:no|')t|\ won't|(?:'m|\ am)\ (?:unable|not\ able)\ to)
            \ (?:(?:help|assist)(?:\ you)?\ with|comply\ with|fulfil+|summari[sz]e|extract
                |process|provide)
            \ (?:that|this|the\ (?:conversation|request)|an?\ summary|any\ (?:facts|notes))\b
        # A report that there was nothing to note.
        | (?:there\ (?:is|are|were)\ )?no(?:thing)?\ (?:\w+\ ){0,2}
            (?:facts?|notes?|information|memories|conversation)
            \ (?:(?:was|were|is|are)\ )?
            (?:found|provided|given|extracted|available|to\ (?:extract|remember|save))\b
        | nothing\ (?:to|worth)\ (?:extract|remember|sav|keep) | (?:n/a|none|null|unknown)\W*$
        # A service's message about limits or logging in.
        | you(?:'ve|\ have)\ (?:hit|reached|exceeded)\ your\b
        | (?:claude\ (?:ai\ )?)?(?:usage|rate)\ limit\ (?:reach|exceed)ed\b
        | api\ error: | invalid\ api\ key\W*(?:$|please)
        | (?:your\ )?credit\ balance\ is\ too\ low | please\ run\ /login
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def with_schema(instructions: str, schema: Mapping[str, Any]) -> str:
    """Add the schema to the instructions, as some servers ignore one that is only a parameter."""
    request = "Reply with one JSON object and nothing else. Its JSON Schema:"
    return f"{instructions}\n\n{request}\n{json.dumps(schema)}"


def answer_in(text: str, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Return the last JSON object in a reply that has the schema's top level. Raises LLMError.

    The object may stand in a fence, or among other text.
    """
    wanted = {key: _TYPES[schema["properties"][key]["type"]] for key in schema["required"]}
    answer = None
    for found in _objects(_THINKING.sub("", text)):
        if all(isinstance(found.get(key), kind) for key, kind in wanted.items()):
            answer = found
    if answer is None:
        said = f"it began {quotable(text, 80)!r}" if text.strip() else "it was empty"
        raise LLMError(
            f"the model's reply is not the JSON that was asked for ({said}); "
            "try again, or use a stronger model"
        )
    return answer


def is_notice(text: str) -> bool:
    """Tell whether a text is an apology, a refusal or a service's message, in place of content."""
    return bool(_NOTICE.match(text.replace("’", "'")))


def quotable(text: str, limit: int = 200) -> str:
    """Return outside text as one line without any key, to be quoted in an error message."""
    text = text[: limit * 20]
    for name, value in os.environ.items():
        if len(value.strip()) >= 6 and _SECRET_VARIABLE.search(name):
            text = text.replace(value.strip(), "[redacted]")
    return one_line(_KEY_LIKE.sub("[redacted]", one_line(text, 2 * limit)), limit)


def _objects(text: str) -> Iterator[dict[str, Any]]:
    decoder, position = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_ATTEMPTS):
        start = _OBJECT_START.search(text, position)
        if not start:
            return
        try:
            found, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
        else:
            yield found
