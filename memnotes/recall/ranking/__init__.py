"""From a prompt to its passages, best first. Start from `relevance.py`."""
