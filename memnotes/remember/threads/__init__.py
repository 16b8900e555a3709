"""Conversations in progress."""
