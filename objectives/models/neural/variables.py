"""The load variables of the attention models (paper 1, eqs. 2 and 27), each of about unit size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from objectives.features.factors import DAYS_PER_THETA, Factors, season
from objectives.lags import smooth
from objectives.record import Record

COMPONENTS = WATER, TEMPERATURE, AGEING = "water", "temperature", "ageing"
SLOW_DAYS = 45
THERMAL_LAGS = (2, 10, SLOW_DAYS)
FEWEST_THERMAL_LAGS = (7, SLOW_DAYS)
CONTRAST_LAGS = (5, 30)
CONTRAST_SIZE, LARGEST_CONTRAST_GAIN = 0.8, 5
"""The limit keeps thermometers that hardly differ from having their noise blown up."""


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


def fit_contrast_gain(factors: Factors, record: Record) -> float:
    """What brings the thermometers' second principal component to about unit size."""
    size = factors.thermal(record)[record.read_rows[0] :, 1:2].std(axis=0).sum()
    return CONTRAST_SIZE / max(size, CONTRAST_SIZE / LARGEST_CONTRAST_GAIN)


def condensed(factors: Factors, record: Record, contrast_gain: float) -> list[Variable]:
    """A few variables, however many thermometers there are. Lags reach beyond the window.

    The temperature is the thermometers' first principal component, and the contrast their second.
    The season stands for what none of them measures, such as sunshine and the water's warmth.
    """
    modes = factors.thermal(record)
    heat = _lags("temperature", modes[:, :1], THERMAL_LAGS)
    heat += _lags("thermal contrast", contrast_gain * modes[:, 1:2], CONTRAST_LAGS)
    return _water(factors, record) + heat + _season(record) + _ageing(factors, record)[1:]


def fewest(factors: Factors, record: Record) -> list[Variable]:
    """For a network that has the points as variables too."""
    heat = _lags("temperature", factors.thermal(record)[:, :1], FEWEST_THERMAL_LAGS)
    return _water(factors, record) + (heat or _season(record)) + _ageing(factors, record)[1:]


def _water(factors: Factors, record: Record) -> list[Variable]:
    # From -2 when empty to 2 when full.
    thrust = 4 * factors.depth(record)[:, 0] ** 2 - 2
    found = [
        Variable("level", WATER, thrust),
        Variable(f"level, {SLOW_DAYS}-day lag", WATER, smooth(thrust, SLOW_DAYS)),
    ]
    found += [Variable("tailwater", WATER, days) for days in factors.tailwater(record).T]
    if record.roles.rainfall:
        rain = factors.standardised(record, *record.roles.rainfall).mean(axis=1)
        found.append(Variable(f"rain, {SLOW_DAYS}-day lag", WATER, smooth(rain, SLOW_DAYS)))
    return found


def _lags(name: str, mode: np.ndarray, lags: Sequence[int]) -> list[Variable]:
    """`mode` is [day, 1], or has no column where the thermometers are too few."""
    return [
        Variable(f"{name}, {lag}-day lag", TEMPERATURE, smooth(days, lag))
        for days in mode.T
        for lag in lags
    ]


def _season(record: Record) -> list[Variable]:
    waves = zip(("sine", "cosine"), season(record, 1).T, strict=True)
    return [Variable(f"season, {name}", TEMPERATURE, days) for name, days in waves]


def _ageing(factors: Factors, record: Record) -> list[Variable]:
    """Kept small, from -0.25 to 0.25 while fitted, as every later day lies outside that range."""
    last = 1 + np.ptp(factors.day_range) / DAYS_PER_THETA
    theta, log_theta = factors.ageing(record).T
    return [
        Variable("θ", AGEING, (theta / last - 0.5) / 2),
        Variable("ln θ", AGEING, (log_theta / np.log(last) - 0.5) / 2),
    ]
