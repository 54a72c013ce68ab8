"""Networks, with their layers, trainer and decomposition."""
