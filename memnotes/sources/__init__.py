"""Readers for other tools' conversations, memories and documents."""
