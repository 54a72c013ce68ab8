"""Years that might have been: a record's loads in other pairings, and a regression's response.

Weekly readings are too few to shape a network. These give it a target for every day.
"""

from dataclasses import replace

import numpy as np

from objectives.model import Setup
from objectives.models.residual import RECORDS_CACHED, fitted_regression
from objectives.record import Record

COPIES = 6
YEAR_DAYS = 365
SEASON_SLIP_DAYS = 45
"""How far the reservoir's year may slip against the weather's, which sets their effects apart."""
YEARS_AHEAD = 2
"""Copies start up to this much later, so that ageing is also seen beyond the fitted days."""


def resampled(record: Record, setup: Setup) -> list[Record]:
    """Each has a simulated reading on every day from the record's first reading on."""
    return setup.cache.remembering(_resampled, RECORDS_CACHED)(record, setup)


def _resampled(record: Record, setup: Setup) -> list[Record]:
    regression, rng = fitted_regression(record, setup), np.random.default_rng(setup.seed)
    first, roles = record.read_rows[0], record.roles
    rows = np.arange(first, len(record))
    years = max(len(rows) // YEAR_DAYS, 1)
    cycle = min(years * YEAR_DAYS, len(rows))
    is_weather = np.isin(roles.loads, [*roles.temperatures, *roles.rainfall])
    copies = []
    for number in range(COPIES):
        loads = record.loads.copy()
        if number:
            slips = ~is_weather * rng.integers(-SEASON_SLIP_DAYS, SEASON_SLIP_DAYS)
            shifts = YEAR_DAYS * np.where(is_weather, *rng.integers(years, size=2)) + slips
            sources = first + (rows[:, None] - first + shifts) % cycle
            loads[rows] = np.take_along_axis(record.loads, sources, axis=0)
        start = record.start + np.timedelta64(YEAR_DAYS * (number % (YEARS_AHEAD + 1)), "D")
        copy = replace(record, start=start, loads=loads)
        readings = np.full_like(record.readings, np.nan)
        readings[rows] = regression.respond(copy, rows)
        copies.append(replace(copy, readings=readings, simulated=True))
    return copies
