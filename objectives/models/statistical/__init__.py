"""Regressions, and the last reading."""
