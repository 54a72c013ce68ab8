"""Studies in a shared database, and the workers that run their trials."""
