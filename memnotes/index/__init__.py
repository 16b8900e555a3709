"""The cache: Whoosh postings, the passage catalog and vectors."""
