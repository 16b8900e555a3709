"""The user's own settings. Whatever runs a program or reaches a network is set here, never in a vault."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from memnotes import places
from memnotes.errors import SettingsError

LLM_BACKENDS = ("none", "anthropic", "command")
_SWITCHES = {
    "1": True,
    "true": True,
    "yes": True,
    "on": True,
    "0": False,
    "false": False,
    "no": False,
    "off": False,
}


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


DESCRIPTIONS = {
    "llm": "The back end that summarises and extracts: none, anthropic or command. MEMNOTES_LLM overrides it.",
    "model": "The anthropic back end's model for summaries and extraction.",
    "chat_model": "The anthropic back end's model for chat.",
    "base_url": "The anthropic back end's address, without /v1. If empty: ANTHROPIC_BASE_URL, else Anthropic's.",
    "command": "The command back end's program and arguments. It gets the prompt on standard input, with no shell.",
    "llm_timeout": "Seconds to wait for one model call.",
    "semantic": "Also match by meaning; needs the semantic extra. MEMNOTES_SEMANTIC overrides it.",
    "semantic_model": "The ONNX embedding model: a Hugging Face name, or a folder.",
    "redact": "More regular expressions for secrets to remove.",
    "hook_budget": "Tokens of context that a hook adds before a prompt.",
    "exclude": "Folders in which hooks do nothing.",
    "actions": "Keep what coding agents did: commands, edited paths, commits and to-dos.",
}


def load_settings() -> Settings:
    """The settings file, then the environment. Unknown keys are left for other versions."""
    path = places.config_file()
    values = {
        name: checked(name, value, path)
        for name, value in _read(path).items()
        if name in DESCRIPTIONS
    }
    for name in ("llm", "semantic"):
        if text := os.environ.get(variable := f"MEMNOTES_{name.upper()}"):
            values[name] = checked(name, text, variable)
    return Settings(**values)


def checked(name: str, value: Any, origin: str) -> Any:
    """`value` as the setting's type; text is converted, as it comes from a command line."""
    default = Settings._field_defaults[name]
    if isinstance(default, bool):
        value, wanted = _SWITCHES.get(str(value).lower()), "true or false"
    elif isinstance(default, int):
        value, wanted = (
            (int(value) if str(value).isdecimal() and int(value) else None),
            "a whole number above 0",
        )
    elif isinstance(default, tuple):
        items = value if isinstance(value, list | tuple) else [value]
        value, wanted = (
            (tuple(items) if all(isinstance(item, str) for item in items) else None),
            "a list of texts",
        )
    elif name == "llm":
        value, wanted = (
            (value if value in LLM_BACKENDS else None),
            f"one of {', '.join(LLM_BACKENDS)}",
        )
    elif name == "command" and isinstance(value, list):
        import shlex

        value, wanted = shlex.join(map(str, value)), "text"
    else:
        value, wanted = (value if isinstance(value, str) else None), "text"
    if value is None:
        raise SettingsError(f"{origin}: {name} must be {wanted}")
    return value


def save_setting(name: str, value: Any) -> None:
    """Change one setting in the file, or with None remove it. Comments and other settings stay."""
    import tomlkit

    if name not in DESCRIPTIONS:
        raise SettingsError(
            f"there is no setting {name!r}; the settings are {', '.join(DESCRIPTIONS)}"
        )
    path = os.path.realpath(places.config_file())
    _read(path)
    document = tomlkit.parse(_text(path))
    if value is None:
        document.pop(name, None)
    else:
        document[name] = checked(name, value, "config")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(f"{path}.tmp", "w", encoding="utf-8", newline="") as file:
        file.write(tomlkit.dumps(document))
    os.replace(f"{path}.tmp", path)


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read()
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"cannot read the settings in {path}: {error}", path=path) from error


def _read(path: str) -> Mapping[str, Any]:
    if not (text := _text(path)):
        return {}
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f"{path} is not valid TOML ({error}); correct that line", path=path
        ) from error
