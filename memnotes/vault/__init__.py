"""The files: scanning, tolerant reading, safe writing and git."""
