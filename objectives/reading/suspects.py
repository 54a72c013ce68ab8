"""Values that cannot be measurements."""

from typing import Literal, NamedTuple

import numpy as np

from objectives.reading.zeros import are_blanks

Kind = Literal["point", "level", "temperature", "rain"]

_NINES = [float("9" * whole + "." + "9" * part) for whole in range(2, 10) for part in range(5)]
_OTHER_CODES = [
    *(float(digit * count) for digit in "78" for count in range(3, 9)),
    *(10.0**power for power in range(4, 9)),
    *(6999, 7999, 32700, 32744, 32766, 32767, 32768, 65535),
]
_CODES = [sign * code for code in _NINES + _OTHER_CODES for sign in (1, -1)]
_HUGE = 1e9
LEAST_LOAD_SPREAD = 10.0  # metres or degrees: a steady tailwater can still flood
LONGEST_SPIKE = 3  # days
MOST_LONE_VALUES = 2  # in a row


class Bulk(NamedTuple):
    """The range that a column's values fill without a wide break."""

    low: float
    high: float
    spread: float

    def distance(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(np.maximum(self.low - values, values - self.high), 0)


def bulk_of(values: np.ndarray, least_spread: float = 0.0) -> Bulk:
    """The central 90%, grown outwards until a step is wider than it. A drawdown has none."""
    distinct = np.unique(values)
    low, high = np.quantile(values, [0.05, 0.95], method="nearest")
    spread = max(high - low, least_spread) or distinct[-1] - distinct[0]
    breaks = np.flatnonzero(np.diff(distinct) > spread)
    below, above = breaks[distinct[breaks] < low], breaks[distinct[breaks] >= high]
    return Bulk(
        distinct[below[-1] + 1 if len(below) else 0],
        distinct[above[0] if len(above) else -1],
        spread,
    )


def are_codes(values: np.ndarray, known: np.ndarray, kind: Kind, ended: int = 0) -> np.ndarray:
    """Customary codes for no value, where they lie well outside the column. A level may be 999.

    `values` are in order of time, and the last `ended` of them lie in rows not yet filled in.
    """
    impossible = np.abs(values) >= _HUGE
    customary = np.isin(values, _CODES) | impossible
    if kind == "rain":
        impossible |= values < 0
        customary &= values >= 999
    elif kind == "level":
        customary |= values == 0
    elif kind == "point":
        usable = ~customary
        impossible[usable] = are_blanks(values[usable], known, usable[len(values) - ended :].sum())
    others = np.concatenate([known, values[~customary & ~impossible]])
    if not len(others):
        return impossible | (customary & (values != 0))
    bulk = bulk_of(others)
    far = bulk.distance(values) > np.maximum((bulk.high - bulk.low) / 4, np.abs(values) / 10)
    return impossible | (customary & far)


def is_running_total(rain: np.ndarray) -> bool:
    """Amounts of rain fall about as often as they rise. A total falls only when it is reset."""
    changes = np.diff(rain)
    return bool((changes > 0).sum() > 20 + 5 * (changes < 0).sum())


def is_carried_forward(readings: np.ndarray) -> bool:
    """Copies would be scored as readings and flatter a model, but a coarse gauge repeats too."""
    changes = np.diff(readings)
    return bool((changes == 0).sum() > 20 + 3 * (changes != 0).sum())


def are_lone(detached: np.ndarray, days: np.ndarray) -> np.ndarray:
    """A value or two, or a day's, after which the readings return. The last may not return."""
    starts, stops = np.flatnonzero(np.diff(np.r_[False, detached, False])).reshape(-1, 2).T
    is_short = (stops - starts <= MOST_LONE_VALUES) | (days[starts] == days[stops - 1])
    lone = np.zeros(len(days), bool)
    lone[detached] = np.repeat(is_short & (stops < len(days)), stops - starts)
    return lone


def are_spikes(detached: np.ndarray, days: np.ndarray) -> np.ndarray:
    """No load leaves its range and returns within days. Between monthly values, it may."""
    before = np.maximum.accumulate(np.where(detached, -np.inf, days))
    after = np.minimum.accumulate(np.where(detached, np.inf, days)[::-1])[::-1]
    return detached & (after - before <= LONGEST_SPIKE + 1)
