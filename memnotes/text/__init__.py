"""This package handles words, sentences, dates, Markdown, redaction and token counts."""
