"""Changing what is already remembered: pins, forgetting, purging and consolidating."""
