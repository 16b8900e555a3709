"""What reading and writing agree on: who sees a note, what is current, and where it came from."""
