"""Merging two machines' versions, from whole trees down to words."""
