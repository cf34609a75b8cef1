"""Sweeping: one case for each crash point that an experiment passes."""
