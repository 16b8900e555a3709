"""Local-first memory for LLMs."""

__version__ = "0.1.0"
