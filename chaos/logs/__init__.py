"""Parsers of event logs, dagman.out and daemon logs."""
