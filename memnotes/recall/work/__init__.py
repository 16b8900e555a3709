"""Recall of work with coding agents. Start from `lane.py`."""
