"""The back ends that call a model. `choice.py` opens the one that the user chose."""
