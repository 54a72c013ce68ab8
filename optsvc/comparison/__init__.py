"""Fair comparisons of samplers and of models, and the statistics that judge them."""
