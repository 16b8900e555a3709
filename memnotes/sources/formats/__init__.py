"""One reader per format. `registry.py`, one level up, lists them."""
