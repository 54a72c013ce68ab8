"""A contender for `optsvc compare`: does SAO gain from two groups, or from leaving eq. 26 out?"""

from samplers import SAOSampler


class VapourOnly(SAOSampler):
    """One population, which moves by eq. 24 alone."""

    def explorers(self, size: int, generation: int, progress: float) -> int:
        return size
