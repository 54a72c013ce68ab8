"""The ways in which an instrument may answer the loads: late, past a threshold, or ever less.

Each method gives groups of terms [day, term] of about unit size.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from objectives.features.factors import Factors, season
from objectives.lags import lagged, smooth
from objectives.record import Record

LAG_DAYS = np.array([1.5, 3, 6, 12, 25, 50, 100, 200])
RAIN_DAYS, STORM_DAYS = (1, 2, 4, 8, 16, 45, 120), (2, 8, 30)
CONTRAST_DAYS = (5, 30)
SETTLING_DAYS = (10, 30, 100, 300)
FADING_DAYS = (100, 300, 1000, 3000)
AGEING_SHAPES = ("none", "fading", "linear")
THRESHOLDS = (0.25, 0.5, 0.75)
"""Shares of the fitted range of levels."""
DRAWDOWN_REACH = 0.2
"""Below the lowest fitted level the response flattens out within this share of the range, since
water that falls below a dam or an instrument stops acting on it."""
POWERS = np.arange(1, 5)
SPLINE_KNOTS = np.arange(1, 8) / 8
USUAL_DEPTH = 0.6
# These bring each group to about unit size, since all groups' variances start from one value.
LEVEL_GAIN, CONTRAST_GAIN, LOG_AGE_SIZE, LINEAR_AGE_DAYS = 3, 5, 3, 1000


@dataclass(frozen=True)
class Responses:
    record: Record
    factors: Factors
    level_floor: float
    lag_scale: float

    def water(self) -> list[np.ndarray]:
        # Straight above the highest fitted level, where a polynomial would swing.
        within = np.minimum(self._depth, 1)
        beyond, past_knots = self._depth - within, np.maximum(within - SPLINE_KNOTS, 0)
        delayed = [self._delayed(days) for days in self._lags]
        # Two lags in a row, as pressure diffuses through a core or a foundation.
        diffused = map(smooth, delayed[:-1], self._lags)
        above = [
            smooth(np.maximum(self._level + self._usual - threshold, 0), days, usually_above)
            for threshold in THRESHOLDS
            for usually_above in [max(self._usual - threshold, 0)]
            for days in self._lags[1::2]
        ]
        parts = [[self._level], delayed[:4], delayed[4:], list(diffused), above]
        return [
            within**POWERS + beyond * POWERS,
            LEVEL_GAIN * past_knots * (past_knots + 2 * beyond),
            *(LEVEL_GAIN * np.hstack(part) for part in parts),
            self.factors.tailwater(self.record),
        ]

    def rain(self) -> list[np.ndarray]:
        rain = self.factors.standardised(self.record, *self.record.roles.rainfall)
        storms = np.maximum(rain - 1, 0)
        # A lag of d days leaves 1 / √(2d) of the spread of a series without memory.
        return [
            np.hstack([rain, *(smooth(rain, days) * np.sqrt(2 * days) for days in RAIN_DAYS)]),
            np.hstack([smooth(storms, days) * np.sqrt(2 * days) for days in STORM_DAYS]),
        ]

    def temperature(self) -> list[np.ndarray]:
        heat, contrasts = self._heat, self._contrasts
        delayed = [smooth(heat, days) for days in self._lags]
        warm_and_cold = np.hstack([np.maximum(heat, 0), np.maximum(-heat - 1, 0)])
        return [
            np.hstack([heat, *delayed[:3]]),
            np.hstack(delayed[3:]),
            np.hstack(list(map(smooth, delayed[:-1], self._lags))),
            lagged(warm_and_cold, self._lags[::2]),
            np.hstack([contrasts, lagged(contrasts, CONTRAST_DAYS)]),
        ]

    def products(self, order: int) -> list[np.ndarray]:
        """The reservoir shields the upstream face, so the thermal response depends on the level."""
        centred, year = self._depth - USUAL_DEPTH, season(self.record, 1)
        submerged = centred * np.hstack([lagged(self._heat, self._lags[::2]), year])
        contrasts = smooth(self._contrasts, CONTRAST_DAYS[0])
        sunlit = [centred * contrasts, *(year * each[:, None] for each in contrasts.T[:1])]
        first = [submerged, np.hstack(sunlit)]
        return [*first * (order > 0), *[LEVEL_GAIN * centred * submerged] * (order > 1)]

    def ageing(self, shape: str) -> list[np.ndarray]:
        age = np.maximum(self.record.days[:, None] - self.factors.day_range[0], 0)
        logarithm = self.factors.ageing(self.record)[:, 1:] / LOG_AGE_SIZE
        fading = [logarithm, np.exp(-age / FADING_DAYS)]
        return {"none": [], "fading": fading, "linear": [*fading, age / LINEAR_AGE_DAYS]}[shape]

    def settling(self, first_day: np.ndarray) -> np.ndarray:
        """The lags begin without a past, and these terms take up that error."""
        return np.exp(-np.maximum(self.record.days[:, None] - first_day, 0) / SETTLING_DAYS)

    def main_loads(self) -> np.ndarray:
        """[day, 2]: the level and the warmth, about their means."""
        warmth = smooth(self._heat, 15) if self._heat.size else season(self.record, 1)[:, :1]
        return np.hstack([LEVEL_GAIN * self._level, warmth])

    def conditions(self) -> dict[str, np.ndarray]:
        """[day, condition] for each kernel to compare days by. A factor is a condition's weight."""
        heat, level, scale = self._heat, self._level, self.lag_scale
        warmth = [smooth(heat, 4 * scale) / 2, smooth(heat, 40 * scale)]
        earlier_depth = smooth(self._depth, 60 * scale, USUAL_DEPTH)
        both = [
            3 * self._depth,
            2 * earlier_depth,
            *(warmth if heat.size else [season(self.record, 1)]),
        ]
        water = 3 * np.hstack([level, self._delayed(8 * scale), self._delayed(30 * scale)])
        found = {"wide": np.hstack(both), "narrow": np.hstack(both), "water": water}
        if heat.size:
            found["heat"] = np.hstack([2 * level, lagged(heat, scale * np.array([2, 10, 60]))])
        return found

    def _delayed(self, days: float) -> np.ndarray:
        return smooth(self._level, days)

    @property
    def _lags(self) -> list[float]:
        return (self.lag_scale * LAG_DAYS).tolist()

    @cached_property
    def _level(self) -> np.ndarray:
        """About its mean, as a share of the fitted range."""
        share = (self.record.loads[:, :1] - self.factors.level_range[0]) / self._range
        bounded = np.where(share < 0, DRAWDOWN_REACH * np.tanh(share / DRAWDOWN_REACH), share)
        return bounded - self._usual

    @property
    def _usual(self) -> float:
        """The mean level, as a share of the fitted range."""
        return (self.factors.load_mean[0] - self.factors.level_range[0]) / self._range

    @property
    def _range(self) -> float:
        return np.ptp(self.factors.level_range) or 1.0

    @cached_property
    def _depth(self) -> np.ndarray:
        return self.factors.depth(self.record, self.level_floor)

    @cached_property
    def _heat(self) -> np.ndarray:
        return self.factors.thermal(self.record)[:, :1]

    @cached_property
    def _contrasts(self) -> np.ndarray:
        return CONTRAST_GAIN * self.factors.thermal(self.record)[:, 1:]
