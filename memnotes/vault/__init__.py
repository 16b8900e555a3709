"""A vault's files: scanning, tolerant reading and safe writing."""
