"""Syncing machines with git. Start from `sync.py`."""
