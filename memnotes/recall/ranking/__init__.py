"""Finding and ranking the passages that a prompt needs. Start from `relevance.py`."""
