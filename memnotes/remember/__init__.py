"""The write path: import, add, summarise, extract, reconcile and consolidate."""
