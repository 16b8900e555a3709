"""Recall of what is known about the person, for prompts that need it but do not name it."""
