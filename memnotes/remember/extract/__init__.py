"""Picking the statements that are worth a note, offline or with a model."""
