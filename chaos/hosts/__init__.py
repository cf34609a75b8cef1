"""What to ask a node."""
