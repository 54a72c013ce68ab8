"""From an engineer's files to a first study file."""
