"""The machinery that the samplers share."""
