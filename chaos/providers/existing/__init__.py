"""Pools of machines that the harness didn't make, and that other people may be using."""
