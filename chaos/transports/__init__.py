"""How to reach a node."""
