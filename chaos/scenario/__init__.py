"""Experiments as values: cases, triggers and node selectors."""
