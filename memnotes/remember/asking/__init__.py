"""Asking a model, and checking its answer."""
