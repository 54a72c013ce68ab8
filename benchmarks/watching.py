"""What the benchmarks of `check` share: tuned models, and movements added to their readings."""

from dataclasses import replace

import numpy as np
import optuna
import pandas as pd

from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring.alerts import ALERT
from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.judging import judge_readings
from objectives.monitoring.load_view import LoadView
from objectives.monitoring.new_data import unchanged
from objectives.objective import DamObjective
from objectives.task import Task
from objectives.tuning.auto import AutoObjective
from samplers import GuidedSAOSampler
from samplers.portfolio import PortfolioSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)


def tuned(task: Task, model: str, trials: int, seed: int = 0) -> Forecaster:
    objective = AutoObjective(task) if model == "auto" else DamObjective(task, model)
    return objective.finish(searched(objective, trials, seed).trials).forecaster


def searched(objective: AutoObjective | DamObjective, trials: int, seed: int = 0) -> optuna.Study:
    """As `tune` does it, in this process."""
    if isinstance(objective, AutoObjective):
        sampler, first = PortfolioSampler(objective.families, GuidedSAOSampler, trials, seed), []
    else:
        sampler = GuidedSAOSampler(seed=seed, n_trials=trials, search_space=objective.space)
        first = objective.starting_params[:trials]
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for params in first:
        study.enqueue_trial(params)
    study.optimize(objective, trials)
    return study


class Watch:
    """A model's check of its test period. Arrays are [day, point] of that period."""

    def __init__(self, model: Forecaster, period: range) -> None:
        self.bands, self.record, self.period = CheckBands(model), model.record, period
        self.read = ~np.isnan(self.record.readings[period])
        self.untouched = self.judged(0.0)
        self.false = self.alerts(0.0)

    def judged(self, movement: np.ndarray | float) -> pd.DataFrame:
        readings = self.record.readings.copy()
        readings[self.period] += movement
        update = unchanged(replace(self.record, readings=readings))
        view = LoadView(self.bands, update.record, self.period)
        return judge_readings(view, update, self.period, 0.95, None)

    def alerts(self, movement: np.ndarray | float) -> np.ndarray:
        found = np.zeros(self.read.shape, bool)
        found[self.read] = self.judged(movement)["status"] == ALERT
        return found

    def window(self, day: int, readings: int) -> np.ndarray:
        """Each point's first readings from a day on."""
        later = self.read & (np.arange(len(self.read)) >= day)[:, None]
        return later & (later.cumsum(axis=0) <= readings)

    def smallest_seen(self, shape: np.ndarray, window: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """[point]: the least of `sizes` [size, point] at which `shape` [day] raises an alert in the
        window with either sign. NaN where a false alert there would prove nothing."""
        sizes = np.vstack([sizes, np.full(sizes.shape[1], np.inf)])
        points = np.arange(sizes.shape[1])
        low, high = np.zeros(len(points), int), np.full(len(points), len(sizes) - 1)
        while (low < high).any():
            middle = np.minimum((low + high) // 2, len(sizes) - 2)
            movement = shape[:, None] * sizes[middle, points]
            seen = np.all([(self.alerts(s * movement) & window).any(axis=0) for s in (1, -1)], 0)
            low, high = np.where(seen, low, middle + 1), np.where(seen, middle, high)
        provable = window.any(axis=0) & ~(self.false & window).any(axis=0)
        return np.where(provable, sizes[high, points], np.nan)


def count_spells(alerts: np.ndarray) -> np.ndarray:
    """Along the last axis, of one point's readings."""
    return (np.diff(alerts * 1, prepend=0) > 0).sum(axis=-1)


def coverage(readings: pd.DataFrame) -> float:
    return readings["measured"].between(readings["lower"], readings["upper"]).mean()
