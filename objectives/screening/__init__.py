"""Spikes, steps and creep in a record's history: finding them, and fitting without them."""
