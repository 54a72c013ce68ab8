"""A simulated arch dam with the shape of paper 1's data. None of it is measured."""

import numpy as np

from objectives.lags import smooth
from objectives.record import YEAR, Record, Roles

LEAD_IN = 730
"""Days simulated and dropped, so that the slow lags have settled on the first day."""
LOWEST_LEVEL, FULL_LEVEL = 1155.0, 1200.0


def simulate_dam(
    seed: int = 0,
    years: float = 9,
    points: int = 6,
    thermometers: int = 44,
    reading_interval: int = 1,
    noise: float = 1.0,
) -> Record:
    """A record with gaps and outages in its readings, starting on 1 January 2008.

    Args:
        seed: Chooses the weather, the reservoir's operation and each point's response.
        years: The record's length.
        points: How many displacements are read.
        thermometers: How many there are, from the air to deep in the concrete.
        reading_interval: The days between readings. Loads are daily.
        noise: Scales the readings' noise and changes nothing else.
    """
    rng = np.random.default_rng(seed)
    length = round(years * YEAR)
    days = np.arange(-LEAD_IN, length)[:, None]
    angle = 2 * np.pi * days / YEAR

    filling = 0.62 + 0.55 * np.cos(angle - 5.3) + 0.2 * smooth(_wander(rng, days, 60), 15)
    fill = smooth(np.clip(filling, 0, 1), 5, before=0.6)
    wet_season = np.maximum(np.cos(angle - 3.5), 0.05)
    rain = rng.gamma(0.8, 12, days.shape) * (rng.random(days.shape) < 0.6 * wet_season)
    tailwater = 1012 + 0.5 * smooth(rain, 10) + 0.4 * _wander(rng, days, 7)
    air = -7 * np.cos(angle - 0.2) + 2.2 * _wander(rng, days, 5) + 0.7 * _wander(rng, days, 120)
    temperatures = [
        19 + smooth(air, lag) + rng.normal(0, 0.1, days.shape)
        for lag in np.geomspace(0.5, 120, thermometers)
    ]
    loads = np.hstack(
        [LOWEST_LEVEL + (FULL_LEVEL - LOWEST_LEVEL) * fill, tailwater, *temperatures, rain]
    )
    readings = np.hstack([_displacement(rng, days, fill, air, noise) for _ in range(points)])[
        LEAD_IN:
    ]
    readings[_gaps(rng, length, points, reading_interval)] = np.nan
    roles = Roles(
        points=tuple(f"P{number + 1}" for number in range(points)),
        level="upstream",
        downstream_level="downstream",
        temperatures=tuple(f"T{number + 1:02}" for number in range(thermometers)),
        rainfall=("rain",),
    )
    start = np.datetime64("2008-01-01")
    return Record(start, loads[LEAD_IN:].round(2), readings.round(2), roles, simulated=True)


def _wander(rng: np.random.Generator, days: np.ndarray, memory: float) -> np.ndarray:
    """Noise of unit size that forgets over `memory` days."""
    return smooth(rng.normal(size=days.shape), memory) * np.sqrt(2 * memory)


def _displacement(
    rng: np.random.Generator, days: np.ndarray, fill: np.ndarray, air: np.ndarray, noise: float
) -> np.ndarray:
    curvature = rng.uniform(0.3, 0.7)
    water = (1 - curvature) * fill + curvature * fill**3
    delayed = 0.12 * smooth(water, rng.uniform(20, 60), before=0.5)
    heat = 0.3 * smooth(air, rng.uniform(3, 8)) + smooth(air, rng.uniform(30, 70))
    # Water shields the upstream face, so a full reservoir damps the thermal swing.
    thermal = -rng.uniform(0.015, 0.03) * heat * (1 - 0.3 * fill)
    creep = rng.uniform(0.04, 0.12) * np.log1p(np.maximum(days, 0) / 700)
    error = 0.008 * _wander(rng, days, 25) + rng.normal(0, 0.006, days.shape)
    return rng.uniform(8, 60) * (0.5 + water + delayed + thermal + creep + noise * error)


def _gaps(rng: np.random.Generator, length: int, points: int, interval: int) -> np.ndarray:
    missing = rng.random((length, points)) < 0.08
    missing[np.arange(length) % interval > 0] = True
    for point in range(points):
        for outage in rng.integers(length, size=length // 500):
            missing[outage : outage + rng.integers(10, 60), point] = True
    return missing
