"""The user's own git."""
