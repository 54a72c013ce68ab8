"""The classical regressions: water + temperature + time (paper 1, eq. 1)."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from objectives.features.factors import AGEING_COLUMNS, THERMAL_LAGS, season, spread
from objectives.lags import lagged, smooth
from objectives.limits import NOT_NEGATIVE, POSITIVE, UNDER_ONE
from objectives.model import Params, Space, State
from objectives.models.load_response import RESIDUAL_DEFAULTS, RESIDUAL_SPACE, LoadResponse
from objectives.record import Record

WATER_LAGS = (10, 30, 90)
HALF_DEPTH = 0.5
DEFAULTS: Params = {"degree": 4, "level_floor": 0.0, "ageing": "both", "ridge": 1e-6}
SPACE: Space = {
    "degree": IntDistribution(2, 4),
    "level_floor": FloatDistribution(0, 0.4),
    "ageing": CategoricalDistribution(list(AGEING_COLUMNS)),
    "ridge": FloatDistribution(1e-6, 0.1, log=True),
}


class Regression(LoadResponse):
    fits_each_point = True
    defaults: ClassVar = DEFAULTS | RESIDUAL_DEFAULTS
    limits: ClassVar = {"degree": POSITIVE, "level_floor": UNDER_ONE, "ridge": NOT_NEGATIVE}
    spaces: ClassVar = {"default": SPACE | RESIDUAL_SPACE}

    @abstractmethod
    def temperature_terms(self, record: Record) -> np.ndarray: ...

    def design(self, record: Record) -> np.ndarray:
        water = self.factors.hydrostatic(record, self.params["degree"], self.params["level_floor"])
        time = self.factors.ageing(record)[:, AGEING_COLUMNS[self.params["ageing"]]]
        tailwater = self.factors.tailwater(record)
        return np.hstack([water, tailwater, self.temperature_terms(record), time])

    def learn(self, record: Record) -> State:
        design = self.design(record)
        fits = [
            ridge(design[~np.isnan(readings)], readings[~np.isnan(readings)], self.params["ridge"])
            for readings in record.readings.T
        ]
        slopes, intercepts = zip(*fits, strict=True)
        return {"slopes": np.column_stack(slopes), "intercepts": np.array(intercepts)}

    def respond(self, record: Record, rows: np.ndarray) -> np.ndarray:
        return self.design(record)[rows] @ self.learnt["slopes"] + self.learnt["intercepts"]


class HST(Regression):
    load_inputs = "levels, season, time"

    def temperature_terms(self, record: Record) -> np.ndarray:
        return season(record)


class HTT(Regression):
    load_inputs = "levels, thermometers, time"
    needs_thermometers = True

    def temperature_terms(self, record: Record) -> np.ndarray:
        return self.factors.standardised(record, *record.roles.temperatures)


class HSTT(Regression):
    load_inputs = "levels, season, lagged temperatures, time"
    needs_thermometers = True
    defaults: ClassVar = {
        "ageing": "log",
        "lag_scale": 1.0,
        "delayed_water": False,
        "submersion": False,
    }
    limits: ClassVar = {"lag_scale": POSITIVE}
    spaces: ClassVar = {
        "default": SPACE
        | RESIDUAL_SPACE
        | {
            # θ and ln θ together are nearly collinear, and their sum extrapolates as a drift.
            "ageing": CategoricalDistribution(["none", "linear", "log"]),
            "lag_scale": FloatDistribution(0.2, 2, log=True),
            "delayed_water": CategoricalDistribution([False, True]),
            "submersion": CategoricalDistribution([False, True]),
        }
    }

    def design(self, record: Record) -> np.ndarray:
        pressure = self.factors.depth(record, self.params["level_floor"]) ** 2
        lags = WATER_LAGS if self.params["delayed_water"] else ()
        delayed = [smooth(pressure, days * self.params["lag_scale"], 0.5) for days in lags]
        return np.hstack([super().design(record), *delayed])

    def temperature_terms(self, record: Record) -> np.ndarray:
        lags = [days * self.params["lag_scale"] for days in THERMAL_LAGS]
        thermal = self.factors.thermal(record)
        heat = lagged(thermal[:, :1], lags)
        terms = [season(record), thermal, heat]
        if self.params["submersion"]:
            # The reservoir shields the upstream face, so the thermal response depends on the level.
            terms.append(
                (self.factors.depth(record, self.params["level_floor"]) - HALF_DEPTH) * heat
            )
        return np.hstack(terms)


def ridge(design: np.ndarray, target: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
    """Slopes and intercept, with the penalty on standardised columns and per reading."""
    mean, scale = design.mean(axis=0), spread(design)
    columns = (design - mean) / scale
    gram = columns.T @ columns / len(target) + penalty * np.eye(len(mean))
    slopes = np.linalg.lstsq(gram, columns.T @ (target - target.mean()) / len(target))[0] / scale
    return slopes, target.mean() - mean @ slopes
