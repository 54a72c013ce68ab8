"""Torch layers, and the windows and trainer that all networks share."""
