"""A physical regression that chooses its own terms and learns from each new reading."""

from typing import ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution

from objectives.features.factors import AGEING_COLUMNS, season
from objectives.lags import lagged, smooth
from objectives.limits import POSITIVE, UNDER_ONE, Limit
from objectives.model import State, nest
from objectives.models.statistical.filtered import FilteredRegression
from objectives.models.statistical.kernel import fit_kernel, kernel_terms
from objectives.models.statistical.point_filter import PointFilter, root_of
from objectives.models.statistical.state_space import Drift, Drifts, Estimation
from objectives.record import Record

THERMAL_LAG_DAYS = np.array([1.5, 3, 6, 12, 25, 50, 100, 200])
FAST_LAGS = 3
"""The first so many of those lags are one group of terms, and the rest another."""
CONTRAST_LAG_DAYS = (5, 30)
WATER_LAG_DAYS = (5, 15, 45, 120, 365)
SPLINE_KNOTS = np.arange(1, 8) / 8
"""In depth, which is 0 at the level's floor and 1 at the highest fitted level."""
USUAL_DEPTH, USUAL_SQUARED_DEPTH = 0.6, 0.5
"""They centre the products, and stand for the unknown past at the start of a lag."""
PRODUCT_GROUPS = {0: 0, 1: 1, 2: 3}
"""How many groups of products each value of `products` takes."""

# These bring each group to about unit size, since all groups' variances start from one value.
DEPTH_GAIN = 3
CONTRAST_GAIN = 5
DELAYED_PRODUCT_GAIN = 2
AGEING_SIZES = (30, 3)
"""θ and ln θ after about eight years."""

# The kernel compares days by their depth and heat, each now and lagged. A gain is the weight of
# one of these in the distance.
LANDMARKS = 100
KERNEL_DEPTH_DAYS, KERNEL_LAGGED_DEPTH_GAIN = 60, 2
KERNEL_FAST_HEAT_DAYS, KERNEL_FAST_HEAT_GAIN = 4, 0.5
KERNEL_SLOW_HEAT_DAYS = 40


class Kalman(FilteredRegression):
    estimation = Estimation(most_readings=500, rounds=12, first_group_variance=0.05)
    drifts = Drifts([Drift(10), Drift(60), Drift(1000)])
    defaults: ClassVar = {
        "level_floor": 0.15,
        "lag_scale": 1.0,
        "smoothness": 1.0,
        "products": 2,
        "ageing": "log",
    }
    limits: ClassVar = {
        "level_floor": UNDER_ONE,
        "lag_scale": POSITIVE,
        "smoothness": POSITIVE,
        "products": Limit(at_least=0, at_most=2),
    }
    spaces: ClassVar = {
        "default": {
            "level_floor": FloatDistribution(0, 0.4),
            "lag_scale": FloatDistribution(0.4, 2.5, log=True),
            "smoothness": FloatDistribution(0.5, 4, log=True),
            "products": CategoricalDistribution([0, 1, 2]),
            "ageing": CategoricalDistribution(list(AGEING_COLUMNS)),
        }
    }

    def prepare(self, record: Record) -> State:
        length = self.params["smoothness"]
        return fit_kernel(self._conditions(record), record.read_rows, LANDMARKS, length)

    def restore(self, state: State) -> None:
        super().restore(state)
        if "covariance" in self.learnt:
            self.learnt = _from_format_1(self.learnt)

    def groups(self, record: Record) -> list[np.ndarray]:
        factors, floor = self.factors, self.params["level_floor"]
        depth, thermal = factors.depth(record, floor), factors.thermal(record)
        heat, contrasts = thermal[:, :1], CONTRAST_GAIN * thermal[:, 1:]
        lags = self.params["lag_scale"] * THERMAL_LAG_DAYS
        delayed_water = DEPTH_GAIN * np.hstack(
            [smooth(depth**2, days, USUAL_SQUARED_DEPTH) - depth**2 for days in WATER_LAG_DAYS]
        )
        # The reservoir shields the upstream face, so the thermal response depends on the level.
        centred = depth - USUAL_DEPTH
        submerged = centred * np.hstack([lagged(heat, lags[::2]), season(record, 1)])
        products = [
            submerged,
            DEPTH_GAIN * centred * submerged,
            DELAYED_PRODUCT_GAIN * centred * delayed_water,
        ]
        return [
            factors.hydrostatic(record, floor=floor),
            DEPTH_GAIN * np.maximum(depth - SPLINE_KNOTS, 0) ** 2,
            delayed_water,
            factors.tailwater(record),
            factors.wetness(record),
            season(record),
            np.hstack([heat, lagged(heat, lags[:FAST_LAGS])]),
            lagged(heat, lags[FAST_LAGS:]),
            np.hstack([contrasts, lagged(contrasts, CONTRAST_LAG_DAYS)]),
            *products[: PRODUCT_GROUPS[self.params["products"]]],
            (factors.ageing(record) / AGEING_SIZES)[:, AGEING_COLUMNS[self.params["ageing"]]],
            # Any smooth response that the other groups miss.
            kernel_terms(self.learnt, self._conditions(record), self.params["smoothness"]),
        ]

    def _conditions(self, record: Record) -> np.ndarray:
        """[day, condition]: what the kernel compares days by."""
        depth = self.factors.depth(record, self.params["level_floor"])
        lagged_depth = smooth(depth, KERNEL_DEPTH_DAYS, USUAL_DEPTH)
        heat = self.factors.thermal(record)[:, :1]
        fast, slow = smooth(heat, KERNEL_FAST_HEAT_DAYS), smooth(heat, KERNEL_SLOW_HEAT_DAYS)
        warmth = [KERNEL_FAST_HEAT_GAIN * fast, slow] if heat.size else [season(record, 1)]
        return np.hstack([DEPTH_GAIN * depth, KERNEL_LAGGED_DEPTH_GAIN * lagged_depth, *warmth])


def _from_format_1(learnt: State) -> State:
    """That version of the model folder kept all points in the same arrays."""
    stacked = [learnt.pop(key) for key in ("variances", "state", "covariance", "last_day")]
    for point, (variances, state, covariance, last_day) in enumerate(zip(*stacked, strict=True)):
        fit = PointFilter(state, root_of(covariance), variances, np.zeros(()), last_day)
        learnt |= nest(str(point), vars(fit))
    return learnt
