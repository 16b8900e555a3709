"""These make the command start faster. They affect the whole process, so only it uses them."""

import gc
import sys
from importlib import import_module
from types import ModuleType

_UNUSED = "urllib.request"


def spare_the_collector() -> None:
    """Collect garbage less often, since imports make many objects and little garbage."""
    gc.set_threshold(100_000)


def import_whoosh_lightly() -> None:
    """Import Whoosh without `urllib.request`, which takes half its import time and is not used."""
    if _UNUSED not in sys.modules:
        stand_in = sys.modules[_UNUSED] = ModuleType(_UNUSED)
        vars(stand_in)["urlretrieve"] = None
        try:
            import_module("memnotes.index.postings")
        finally:
            del sys.modules[_UNUSED]
