"""Pools of containers."""
