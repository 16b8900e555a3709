"""Starting faster in a process that is ours alone. The library itself plays no such tricks."""

import gc
import sys
from importlib import import_module
from types import ModuleType

_UNUSED = "urllib.request"


def spare_the_collector() -> None:
    """Imports make many objects and no garbage, so a short command is better off without any collection."""
    gc.set_threshold(100_000)


def import_whoosh_lightly() -> None:
    """Half of Whoosh's import time is HTTP, TLS and mail code, for one function that it never calls."""
    if _UNUSED not in sys.modules:
        stand_in = sys.modules[_UNUSED] = ModuleType(_UNUSED)
        vars(stand_in)["urlretrieve"] = None
        try:
            import_module("memnotes.index.postings")
        finally:
            del sys.modules[_UNUSED]
