"""Forgetting, restoring and purging notes."""
