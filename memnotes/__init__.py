"""memnotes is local-first memory for LLMs. Start from `Memory`.

The names in this module and in `memnotes.errors` are public.
"""

__version__ = "0.1.0"

# Names are imported when first used, since the watcher's client must start in a few milliseconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from memnotes.agents.tools import Toolbox as Toolbox
    from memnotes.errors import MemnotesError as MemnotesError
    from memnotes.forget.purge import Purged as Purged
    from memnotes.forget.purge import PurgedText as PurgedText
    from memnotes.memory import Memory as Memory
    from memnotes.model import Context as Context
    from memnotes.model import Problem as Problem
    from memnotes.model import Recalled as Recalled
    from memnotes.recall.listing import Note as Note
    from memnotes.recall.profile import ProfileLine as ProfileLine
    from memnotes.recall.search import Hit as Hit
    from memnotes.recall.search import Results as Results
    from memnotes.recall.stats import Stats as Stats
    from memnotes.recall.timeline import TimelineEntry as TimelineEntry
    from memnotes.remember.add import Added as Added
    from memnotes.remember.consolidate.proposals import Proposal as Proposal
    from memnotes.remember.ingest import IngestReport as IngestReport
    from memnotes.settings import Settings as Settings
    from memnotes.sources.records import Skipped as Skipped
    from memnotes.sync.sync import SyncReport as SyncReport
    from memnotes.text.tokens import estimate_tokens as estimate_tokens
    from memnotes.threads.thread import Learned as Learned
    from memnotes.threads.thread import Thread as Thread
    from memnotes.threads.thread import ThreadInfo as ThreadInfo
    from memnotes.threads.window import Window as Window

_EXPORTS = {
    "agents.tools": ("Toolbox",),
    "errors": ("MemnotesError",),
    "memory": ("Memory",),
    "model": ("Context", "Problem", "Recalled"),
    "recall.listing": ("Note",),
    "recall.search": ("Hit", "Results"),
    "recall.stats": ("Stats",),
    "recall.profile": ("ProfileLine",),
    "recall.timeline": ("TimelineEntry",),
    "text.tokens": ("estimate_tokens",),
    "threads.window": ("Window",),
    "remember.add": ("Added",),
    "remember.consolidate.proposals": ("Proposal",),
    "remember.ingest": ("IngestReport",),
    "forget.purge": ("Purged", "PurgedText"),
    "sync.sync": ("SyncReport",),
    "threads.thread": ("Learned", "Thread", "ThreadInfo"),
    "settings": ("Settings",),
    "sources.records": ("Skipped",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'memnotes' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"memnotes.{_HOMES[name]}"), name)
