"""The samplers' seeds in a comparison over problems."""

from zlib import crc32


def seed_offset(problem: str) -> int:
    """Added to the seeds on one problem. With the same seeds on all, a sampler's lucky draws would
    repeat on problems that are alike, and the tests would take that for skill."""
    return crc32(problem.encode(errors="replace")) % 100_000 * 10_000
