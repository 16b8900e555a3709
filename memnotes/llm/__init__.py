"""LLM back ends."""
