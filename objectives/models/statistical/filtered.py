"""Regressions that choose their own terms, and learn from each new reading."""

from abc import abstractmethod

import numpy as np

from objectives.features.factors import spread
from objectives.model import State, nest, unnest
from objectives.models.load_response import LoadResponse
from objectives.models.statistical.point_filter import PointFilter
from objectives.models.statistical.state_space import Drifts, Estimation, Readings
from objectives.record import Record

VALUES_AT_ONCE = 100_000
"""Undoing a warp makes several copies, and a year's horizon from every origin is large."""


class FilteredRegression(LoadResponse):
    """Groups of terms with a prior variance each, and drifts, in `state_space`'s filter."""

    load_inputs = "levels, temperatures, rain and season, with their lags and products; time"
    fits_each_point = True
    estimation: Estimation
    drifts: Drifts
    tolerance = np.inf
    most_ways: int | None = None
    """In how many ways new readings may move the weights. A model's size is in proportion."""

    @abstractmethod
    def prepare(self, record: Record) -> State:
        """What `groups` needs to find in `self.learnt`."""

    @abstractmethod
    def groups(self, record: Record) -> list[np.ndarray]:
        """Each is [day, term]. Terms of one kind share a prior variance."""

    def gains(self, record: Record) -> np.ndarray:
        """[day, drift]: what each drift is multiplied by."""
        return np.ones((len(record), len(self.drifts.each)))

    def warp(self, readings: np.ndarray) -> np.ndarray:
        """[..., point] on the scale that the regression is linear on."""
        return readings

    def unwarp(self, values: np.ndarray) -> np.ndarray:
        return values

    def learn(self, record: Record) -> State:
        self.learnt = self.prepare(record)
        groups, readings = self.groups(record), self.warp(record.readings)
        numbers = np.repeat(np.arange(len(groups)), [group.shape[1] for group in groups])
        learnt = self.learnt | {"mean": np.nanmean(readings, axis=0), "scale": spread(readings)}
        self.learnt = learnt | {"centre": np.hstack(groups)[record.read_rows].mean(axis=0)}
        terms, gains = self._terms(groups), self.gains(record)
        for point, values in enumerate(self._scaled(record.readings).T):
            read = ~np.isnan(values)
            own = Readings(record.days[read], values[read], terms[read], gains[read])
            priors, variances = self.estimation.variances(own, numbers, self.drifts)
            fit = PointFilter.fit(
                own, self.drifts, priors, variances, self.tolerance, self.most_ways
            )
            self.learnt |= nest(str(point), vars(fit))
        return self.learnt

    def respond(self, record: Record, rows: np.ndarray) -> np.ndarray:
        # Slow drifts stay as last seen: were they to fade, a check would see a trend.
        terms, gains = self._design(record)
        slow = gains[rows][:, self.drifts.owners] * self.drifts.lasting
        observed = np.hstack([terms[rows], slow])
        return self._measured(observed @ np.array([fit.state for fit in self._filters()]).T)

    def predict(self, record: Record, origins: np.ndarray) -> np.ndarray:
        if not self.setup.history or np.isnan(record.readings).all():
            return super().predict(record.hide_readings_from(0), origins)
        (terms, gains), days = self._design(record), record.days
        targets, scaled = (
            self.targets(record, origins),
            self._scaled(record.readings[: origins.max()]),
        )
        predicted = np.empty((*targets.shape, scaled.shape[1]))
        for point, (fit, values) in enumerate(zip(self._filters(), scaled.T, strict=True)):
            rows = np.flatnonzero((days[: len(values)] > fit.last_day) & ~np.isnan(values))
            new = Readings(days[rows], values[rows], terms[rows], gains[rows])
            known = np.searchsorted(rows, origins)
            weights, drifts = fit.follow(new, self.drifts, self.tolerance, known)
            ages = np.abs(days[targets] - np.append(fit.last_day, new.days)[known, None])
            faded = drifts[:, None] * np.exp(-ages[..., None] / self.drifts.memories)
            # Origin by origin: at a long horizon, the terms of all at once fill the memory.
            responses = [terms[ahead] @ each for ahead, each in zip(targets, weights, strict=True)]
            carried = faded * gains[:, self.drifts.owners][targets]
            predicted[..., point] = responses + carried.sum(axis=-1)
        for part in np.array_split(predicted, 1 + predicted.size // VALUES_AT_ONCE):
            part[:] = self._measured(part)
        return predicted

    def _filters(self) -> list[PointFilter]:
        points = range(len(self.learnt["mean"]))
        return [PointFilter(**unnest(str(point), self.learnt)) for point in points]

    def _design(self, record: Record) -> tuple[np.ndarray, np.ndarray]:
        """The terms and the gains. A fit makes many forecasts in turn from the same loads."""
        return self.setup.cache.latest(
            lambda: (self._terms(self.groups(record)), self.gains(record)),
            self.learnt,
            record.loads,
            record.start,
        )

    def _terms(self, groups: list[np.ndarray]) -> np.ndarray:
        terms = np.hstack([np.ones((len(groups[0]), 1)), *groups])
        terms[:, 1:] -= self.learnt["centre"]
        return terms

    def _scaled(self, readings: np.ndarray) -> np.ndarray:
        return (self.warp(readings) - self.learnt["mean"]) / self.learnt["scale"]

    def _measured(self, scaled: np.ndarray) -> np.ndarray:
        return self.unwarp(scaled * self.learnt["scale"] + self.learnt["mean"])
