"""Paper 2, section 2: modes, their clusters and their denoising, from past readings only."""
