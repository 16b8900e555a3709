"""The file watcher and its socket."""
