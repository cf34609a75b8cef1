"""Finds the files that a user's submit file or DAG needs, and makes their copies for the access point."""
