"""Syncing machines with git."""
