"""Runs on the nodes, under their own Python (3.6 or newer), and imports nothing else of the harness."""
