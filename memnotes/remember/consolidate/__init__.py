"""Merging near-duplicates and retiring stale episodes. Start from `proposals.py`."""
