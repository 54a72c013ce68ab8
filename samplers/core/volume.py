"""Hypervolume in any number of objectives, measured along rays from the reference point.

It is in proportion to the mean of the front's reach along random rays, to the power of the number
of objectives (Zhang and Golovin, 2020).
"""

import numpy as np

GROWTH_RAYS = 4096


def draw_rays(count: int, box: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One a row, evenly spread in a box whose sides are `box`."""
    rays = np.abs(rng.standard_normal((count, len(box))))
    return rays * (box / np.linalg.norm(rays, axis=1, keepdims=True))


def front_reach(losses: np.ndarray, reference: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """How many lengths of each ray the rows of `losses` dominate."""
    return ((reference - losses[:, None]) / rays).min(axis=2).max(axis=0)


def growth(losses: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The hypervolume of the rows up to each, as a share of that of all. One of them must beat
    the reference on every objective."""
    rays = draw_rays(GROWTH_RAYS, reference - losses.min(axis=0), np.random.default_rng(0))
    reach, volumes = np.zeros(GROWTH_RAYS), []
    for row in losses:
        reach = np.maximum(reach, front_reach(row[None], reference, rays))
        volumes.append(np.mean(reach ** len(reference)))
    return np.array(volumes) / volumes[-1]
