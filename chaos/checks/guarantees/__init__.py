"""A file for each guarantee that a run is held to."""
