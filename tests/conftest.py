import os

import pytest
from hypothesis import settings
from model_server import server  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
settings.load_profile("seeded")

FOREIGN = (
    "MEMNOTES_",
    "ANTHROPIC_",
    "OPENAI_",
    "CLAUDE_",
    "CODEX_",
    "COPILOT_",
    "GEMINI_",
    "LLM_",
    "XDG_",
    "GIT_",
)
PERSONAL = ("EDITOR", "VISUAL", "NO_COLOR", "FORCE_COLOR", "HF_TOKEN")
MODEL_CACHE = os.environ.get("HF_HUB_CACHE") or os.path.expanduser("~/.cache/huggingface/hub")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Give every test its own home and working folder, without the user's keys or settings."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(FOREIGN) or name in PERSONAL:
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("HF_HOME", str(home / "huggingface"))
    monkeypatch.setenv("HF_HUB_CACHE", MODEL_CACHE)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def memory(home):
    """A new vault at ~/vault, which is also the default vault."""
    from memnotes import Memory

    return Memory.init(home / "vault")
