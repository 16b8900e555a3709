"""Local-first memory for LLMs. Start from `Memory`."""

__version__ = "0.1.0"

# Names are imported when first used, since the watcher's client must start in a few milliseconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from memnotes.errors import MemnotesError
    from memnotes.memory import Memory
    from memnotes.model import Context, Hit, Note, Problem, Recalled
    from memnotes.settings import Settings

__all__ = ["Context", "Hit", "MemnotesError", "Memory", "Note", "Problem", "Recalled", "Settings"]
_HOMES = {"MemnotesError": "errors", "Memory": "memory", "Settings": "settings"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'memnotes' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"memnotes.{_HOMES.get(name, 'model')}"), name)
