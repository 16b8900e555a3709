"""Conversations in progress, and the part of one that fits in a model's window."""
