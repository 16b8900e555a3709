"""Words, sentences, dates, Markdown structure, redaction and token counts, each implemented once."""
