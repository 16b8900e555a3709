"""The user's own settings.

Whatever runs a program or reaches a network is set here, and never in a vault.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from memnotes import places
from memnotes.errors import SettingsError

SERVER_BACKENDS = ("anthropic", "openai", "ollama")
LLM_BACKENDS = ("none", *SERVER_BACKENDS, "command")

# These describe the server of the back end that the llm setting names, and no other.
_SERVER_SETTINGS = ("model", "chat_model", "base_url", "llm_context")
_LEAST_CONTEXT = 4000
_TRUE = ("1", "true", "yes", "on")
_FALSE = ("0", "false", "no", "off")


class Settings(NamedTuple):
    """See `DESCRIPTIONS` for what each one means."""

    llm: str = "none"
    model: str = "claude-haiku-5-5"
    chat_model: str = "claude-sonnet-5-6"
    base_url: str = ""
    command: str = ""
    llm_timeout: int = 120
    semantic: bool = False
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"
    redact: tuple[str, ...] = ()
    hook_budget: int = 600
    exclude: tuple[str, ...] = ()
    actions: bool = True
    llm_context: int = 0


DESCRIPTIONS = {
    "llm": "The back end that summarises and extracts: none, anthropic, openai, ollama or command. "
    "MEMNOTES_LLM overrides it.",
    "model": "The model for summaries and extraction. "
    "Left as it is, openai and ollama use their own default.",
    "chat_model": "The model for chat. Left as it is, openai and ollama use the model setting.",
    "base_url": "The server's address. "
    "If empty: ANTHROPIC_BASE_URL, OPENAI_BASE_URL or OLLAMA_HOST, else the usual one.",
    "command": "The command back end's program and arguments. "
    "It gets the prompt on standard input, with no shell.",
    "llm_timeout": "Seconds to wait for one model call.",
    "llm_context": "The tokens that the model's context holds. "
    "0 means 4096 for ollama and a local openai server, and plenty for the others.",
    "semantic": "Also match by meaning; needs the semantic extra. MEMNOTES_SEMANTIC overrides it.",
    "semantic_model": "The ONNX embedding model: a Hugging Face name, or a folder.",
    "redact": "More regular expressions for secrets to remove.",
    "hook_budget": "Tokens of context that a hook adds before a prompt.",
    "exclude": "Folders in which hooks do nothing.",
    "actions": "Keep what coding agents did: commands, edited paths, commits and to-dos.",
}


def load_settings() -> Settings:
    """Read the settings file, then the environment. Unknown keys are left for other versions."""
    path = places.config_file()
    values = {}
    for name, value in _read(path).items():
        if name in DESCRIPTIONS:
            values[name] = checked(name, value, path)
    if semantic := os.environ.get("MEMNOTES_SEMANTIC"):
        values["semantic"] = checked("semantic", semantic, "MEMNOTES_SEMANTIC")
    settings = Settings(**values)
    if llm := os.environ.get("MEMNOTES_LLM"):
        settings = with_backend(settings, checked("llm", llm, "MEMNOTES_LLM"))
    return settings


def with_backend(settings: Settings, llm: str) -> Settings:
    """Return the settings with another back end.

    An address or a model that was set for one provider is not used for another, or a single
    `--llm` would send that provider's key to the wrong server.
    """
    if settings.llm in SERVER_BACKENDS and llm != settings.llm:
        defaults = {name: Settings._field_defaults[name] for name in _SERVER_SETTINGS}
        settings = settings._replace(**defaults)
    return settings._replace(llm=llm)


def checked(name: str, value: Any, origin: str) -> Any:
    """Return `value` in the setting's type. Text is converted, as a command line gives only text.

    Raises SettingsError, whose message starts with `origin`.
    """
    default = Settings._field_defaults[name]
    text = str(value)
    if isinstance(default, bool):
        if text.lower() in _TRUE + _FALSE:
            return text.lower() in _TRUE
        wanted = "true or false"
    elif name == "llm_context":
        if text.isdecimal() and not 0 < int(text) < _LEAST_CONTEXT:
            return int(text)
        wanted = f"0, or a whole number of at least {_LEAST_CONTEXT}"
    elif isinstance(default, int):
        if text.isdecimal() and int(text) > 0:
            return int(text)
        wanted = "a whole number above 0"
    elif isinstance(default, tuple):
        items = value if isinstance(value, list | tuple) else [value]
        if all(isinstance(item, str) for item in items):
            return tuple(items)
        wanted = "a list of texts"
    elif name == "llm":
        if value in LLM_BACKENDS:
            return value
        wanted = f"one of {', '.join(LLM_BACKENDS)}"
    elif name == "command" and isinstance(value, list):
        import shlex

        return shlex.join(map(str, value))
    elif isinstance(value, str):
        return value
    else:
        wanted = "text"
    raise SettingsError(f"{origin}: {name} must be {wanted}")


def save_setting(name: str, value: Any) -> None:
    """Change one setting in the file, or remove it if `value` is None. All else stays."""
    import tomlkit

    if name not in DESCRIPTIONS:
        raise SettingsError(
            f"there is no setting {name!r}; the settings are {', '.join(DESCRIPTIONS)}"
        )
    path = os.path.realpath(places.config_file())
    _read(path)  # A file that is not valid TOML is reported, and left as it is.
    document = tomlkit.parse(_text(path))
    if value is None:
        document.pop(name, None)
    else:
        document[name] = checked(name, value, "config")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(f"{path}.tmp", "w", encoding="utf-8", newline="") as file:
        file.write(tomlkit.dumps(document))
    places.retry_while_open(os.replace, f"{path}.tmp", path)


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read()
        is_utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"cannot read the settings in {path}: {error}", path=path) from error


def _read(path: str) -> Mapping[str, Any]:
    text = _text(path)
    if not text:
        return {}
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f"{path} is not valid TOML ({error}); correct that line", path=path
        ) from error
