"""The load variables of the attention models (paper 1, eqs. 2 and 27), each of about unit size."""

from typing import NamedTuple

import numpy as np

from objectives.features.factors import DAYS_PER_THETA, Factors, season
from objectives.lags import smooth
from objectives.record import Record

COMPONENTS = WATER, TEMPERATURE, AGEING = "water", "temperature", "ageing"
FAST_DAYS, SLOW_DAYS = 7, 45


class Variable(NamedTuple):
    name: str
    component: str
    days: np.ndarray


def measured(factors: Factors, record: Record) -> list[Variable]:
    """The paper's choice: every instrument as it was read, θ and ln θ."""
    temperatures = record.roles.temperatures
    columns = factors.standardised(record, *record.roles.loads).T
    instruments = [
        Variable(name, TEMPERATURE if name in temperatures else WATER, days)
        for name, days in zip(record.roles.loads, columns, strict=True)
    ]
    return instruments + _ageing(factors, record)


def condensed(factors: Factors, record: Record) -> list[Variable]:
    """A few variables, however many thermometers there are. Lags reach beyond the window."""
    roles = record.roles
    # From -2 when empty to 2 when full.
    thrust = 4 * factors.depth(record)[:, 0] ** 2 - 2
    found = [
        Variable("level", WATER, thrust),
        Variable(f"level, {SLOW_DAYS}-day lag", WATER, smooth(thrust, SLOW_DAYS)),
    ]
    found += [Variable("tailwater", WATER, days) for days in factors.tailwater(record).T]
    if roles.rainfall:
        rain = factors.standardised(record, *roles.rainfall).mean(axis=1)
        found.append(Variable(f"rain, {SLOW_DAYS}-day lag", WATER, smooth(rain, SLOW_DAYS)))
    modes = factors.thermal(record)
    if modes.size:
        heat = {
            f"temperature, {lag}-day lag": smooth(modes[:, 0], lag)
            for lag in (FAST_DAYS, SLOW_DAYS)
        }
    else:
        heat = dict(zip(("season, sine", "season, cosine"), season(record, 1).T, strict=True))
    found += [Variable(name, TEMPERATURE, days) for name, days in heat.items()]
    return found + _ageing(factors, record)[1:]


def _ageing(factors: Factors, record: Record) -> list[Variable]:
    """Kept small, from -0.25 to 0.25 while fitted, as every later day lies outside that range."""
    last = 1 + np.ptp(factors.day_range) / DAYS_PER_THETA
    theta, log_theta = factors.ageing(record).T
    return [
        Variable("θ", AGEING, (theta / last - 0.5) / 2),
        Variable("ln θ", AGEING, (log_theta / np.log(last) - 0.5) / 2),
    ]
