"""Conversations in progress, and fitting them into a model's window. Start from `thread.py`."""
