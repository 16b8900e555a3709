"""The checks that `memnotes doctor` runs. Start from `files.py`."""
