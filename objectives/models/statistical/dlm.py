"""A dynamic linear model for any instrument: pendulums, joints, piezometers, seepage, slopes."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from objectives.features.factors import season, spread
from objectives.features.responses import AGEING_SHAPES, Responses
from objectives.limits import POSITIVE, UNDER_ONE, Limit
from objectives.model import Setup, State, nest, unnest
from objectives.models.statistical.filtered import FilteredRegression
from objectives.models.statistical.kernel import fit_kernel, kernel_terms
from objectives.models.statistical.state_space import Drift, Drifts, Estimation
from objectives.record import Record

PLAIN_DRIFTS = (Drift(3000), Drift(150), Drift(20), Drift(3))
CREEP = Drift(3000, velocity_days=200)
SWAY_PER_VELOCITY = 6
"""The smooth drift is remembered this many times as long as its velocity."""
MOST_READINGS, FIRST_GROUP_VARIANCE = 300, 0.004
KERNELS = {"wide": (60, 1.0), "narrow": (80, 0.55), "water": (40, 1.5), "heat": (40, 1.5)}
"""The number of landmarks and the length scale of each."""


class DynamicLinearModel(FilteredRegression):
    most_ways = 96
    flow_params = ("log_flows",)
    defaults: ClassVar = {
        "level_floor": 0.15,
        "lag_scale": 1.0,
        "smoothness": 1.0,
        "products": 2,
        "season": True,
        "ageing": "fading",
        "velocity_days": 15.0,
        "gain_days": 400.0,
        "tolerance": 3.5,
        "rounds": 6,
        "log_flows": False,
    }
    limits: ClassVar = {
        "level_floor": UNDER_ONE,
        "products": Limit(at_least=0, at_most=2),
        "ageing": Limit(choices=AGEING_SHAPES),
        "tolerance": Limit(at_least=1),
    } | dict.fromkeys(["lag_scale", "smoothness", "velocity_days", "gain_days", "rounds"], POSITIVE)
    spaces: ClassVar = {
        "default": {
            "level_floor": FloatDistribution(0, 0.35),
            "lag_scale": FloatDistribution(0.5, 2.5, log=True),
            "smoothness": FloatDistribution(0.6, 1.8, log=True),
            "products": IntDistribution(0, 2),
            "season": CategoricalDistribution([True, False]),
            "ageing": CategoricalDistribution(list(AGEING_SHAPES)),
            "velocity_days": FloatDistribution(5, 60, log=True),
            "gain_days": FloatDistribution(100, 3000, log=True),
            "tolerance": FloatDistribution(2, 8, log=True),
            "rounds": IntDistribution(4, 9),
            "log_flows": CategoricalDistribution([False, True]),
        }
    }

    def __init__(self, params: Mapping[str, Any], setup: Setup) -> None:
        super().__init__(params, setup)
        self.tolerance, velocity = self.params["tolerance"], self.params["velocity_days"]
        self.estimation = Estimation(MOST_READINGS, self.params["rounds"], FIRST_GROUP_VARIANCE)
        sway, gain = Drift(SWAY_PER_VELOCITY * velocity, velocity), Drift(self.params["gain_days"])
        self.drifts = Drifts([*PLAIN_DRIFTS, sway, CREEP, gain, gain])

    def prepare(self, record: Record) -> State:
        is_flow = np.array([record.is_flow(point) for point in record.roles.points])
        learnt = {
            "first_day": record.days[:1],
            "is_log": is_flow & self.params["log_flows"],
            "log_unit": spread(record.readings),
            "highest": np.nanmax(record.readings, axis=0),
        }
        for name, conditions in self._responses(record).conditions().items():
            count, length = KERNELS[name]
            length *= self.params["smoothness"]
            learnt |= nest(name, fit_kernel(conditions, record.read_rows, count, length))
        return learnt

    def groups(self, record: Record) -> list[np.ndarray]:
        responses, params = self._responses(record), self.params
        kernels = [
            kernel_terms(unnest(name, self.learnt), own, KERNELS[name][1] * params["smoothness"])
            for name, own in responses.conditions().items()
        ]
        return [
            *responses.water(),
            *responses.rain(),
            *responses.temperature(),
            *([season(record)] if params["season"] else []),
            *responses.products(params["products"]),
            *responses.ageing(params["ageing"]),
            responses.settling(self.learnt["first_day"]),
            *kernels,
        ]

    def gains(self, record: Record) -> np.ndarray:
        """The last two drifts are those of the point's sensitivity to the level and to heat."""
        gains = super().gains(record)
        gains[:, -2:] = self._responses(record).main_loads()
        return gains

    def warp(self, readings: np.ndarray) -> np.ndarray:
        """The inverse hyperbolic sine is a logarithm that also takes zero."""
        logs = np.arcsinh(readings / self.learnt["log_unit"])
        return np.where(self.learnt["is_log"], logs, readings)

    def unwarp(self, values: np.ndarray) -> np.ndarray:
        """Straight beyond the highest fitted reading, where an exponential would run away."""
        unit = self.learnt["log_unit"]
        within = np.clip(values, 0, np.arcsinh(np.abs(self.learnt["highest"]) / unit))
        flows = unit * (np.sinh(within) + np.cosh(within) * (values - within))
        return np.where(self.learnt["is_log"], flows, values)

    def _responses(self, record: Record) -> Responses:
        return Responses(record, self.factors, self.params["level_floor"], self.params["lag_scale"])
