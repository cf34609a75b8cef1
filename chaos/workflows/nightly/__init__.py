"""Runs that repeat every night, beside a baseline."""
