"""The offline rules: pure functions over English text, with no model and no I/O."""
