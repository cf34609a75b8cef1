"""Searching for failures with drawn plans, and cutting a failing plan down."""
