"""The write path: redact, summarise, extract, reconcile, forget."""
