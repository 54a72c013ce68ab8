"""A study's results, as objects and as files."""
