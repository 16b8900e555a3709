"""Storing a conversation's turns, and learning from them."""
