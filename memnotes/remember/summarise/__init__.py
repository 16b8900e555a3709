"""Writing the summary of a conversation without a model."""
