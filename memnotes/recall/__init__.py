"""The read path: query, rank, pack, render."""
