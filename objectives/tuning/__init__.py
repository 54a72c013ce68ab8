"""A search over dam models: its spaces, its pruning and its outcome."""
