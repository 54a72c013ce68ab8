"""A fitted model with its bands, and its form on disk."""
