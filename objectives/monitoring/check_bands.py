"""What a check of a model can see at each point, and what it takes as given."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.errors import InputError
from objectives.features.factors import Factors
from objectives.forecasting.bands import DEFAULT_LEVEL
from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring.alerts import WARNING_WIDTHS
from objectives.monitoring.components import time_effect
from objectives.monitoring.jumps import JumpView
from objectives.record import YEAR, Record
from objectives.screening.changes import Terms, resolution
from objectives.screening.faults import Fault, mend
from objectives.threads import one_thread

NOTABLE_TREND = 0.25
"""Half-widths a year."""
QUIET_BANDS, QUIET_RESOLUTIONS = 2, 3
"""A point that hardly moves is still watched if its band is within these multiples of the other
points' bands, or of its own resolution."""


@dataclass(frozen=True)
class CheckBands:
    """Arrays are [point]."""

    model: Forecaster
    shown: range = range(0)
    """The rows whose `time_effect` will be asked for, so that one prediction serves for all."""

    def __post_init__(self) -> None:
        if self.model.load_bands is None:
            raise InputError(
                f"this {self.model.name} model needs past readings, so it would follow a drift "
                "instead of showing it. Tune hstt or kalman, which also predict from the loads "
                "alone, or a network with history = false under [task]."
            )

    def from_loads(self, level: float = DEFAULT_LEVEL) -> np.ndarray:
        """Half-widths. They do not widen as the model ages, or they would swallow a slow drift."""
        assert self.model.load_bands
        widths = self.model.load_bands.half_widths(np.ones((1, len(self._resolutions))), level)[0]
        return np.maximum(widths, self._resolutions)

    @cached_property
    def from_recent(self) -> np.ndarray:
        """Half-widths after the usual interval between readings."""
        return np.array([view.usual_width for view in self.jump_views])

    @cached_property
    def jump_views(self) -> list[JumpView]:
        terms = self.terms(self.fitted)
        points = zip(self.fitted.readings.T, self._resolutions, strict=True)
        with one_thread():
            return [JumpView.of(terms, readings, step) for readings, step in points]

    @cached_property
    def fitted(self) -> Record:
        return mend(self.model.faults or (), self.model.fitted_record)

    def terms(self, record: Record) -> Terms:
        return Terms.of(record, Factors.fit(self.fitted))

    @cached_property
    def usual_range(self) -> np.ndarray:
        """[2, point]: the limits of the central 90% of the mended, fitted readings."""
        return np.nanquantile(self.fitted.readings, [0.05, 0.95], axis=0)

    @cached_property
    def narrower(self) -> np.ndarray:
        return np.minimum(self.from_loads(), self.from_recent)

    @cached_property
    def too_wide(self) -> np.ndarray:
        """Whether a point could jump by all that it usually moves, and raise no alert."""
        wide = WARNING_WIDTHS * self.narrower > np.ptp(self.usual_range, axis=0)
        units = np.array([self.fitted.unit_of(point) for point in self.fitted.roles.points])
        others = pd.Series(self.narrower).mask(wide).groupby(units).transform("median").to_numpy()
        quiet = np.fmax(QUIET_BANDS * others, QUIET_RESOLUTIONS * self._resolutions)
        return wide & (self.narrower > quiet)

    @cached_property
    def hides_drift(self) -> np.ndarray:
        """Whether the band from the loads spans all that the point usually moves."""
        spans_all = 2 * self.from_loads() > np.ptp(self.usual_range, axis=0)
        return spans_all & (self.from_loads() > WARNING_WIDTHS * self.from_recent)

    @cached_property
    def trends(self) -> np.ndarray:
        """What the model expects time to add in the year after its fit. 0 where that is little."""
        year, record = self._next_year, self.model.record
        effect = self.time_effect(year)
        trends = effect[-1] - effect[0]
        for fault in self.model.faults or ():
            if fault.kind == "step" and record.row(fault.first) in year[1:]:
                trends[self._place(fault.point)] -= fault.size
        return np.where(np.abs(trends) > NOTABLE_TREND * self.narrower, trends, 0)

    def time_effect(self, rows: range) -> np.ndarray:
        """[day, point], for rows among those `shown`."""
        first, effect = self._time_effect
        return effect[rows.start - first : rows.stop - first]

    @cached_property
    def _time_effect(self) -> tuple[int, np.ndarray]:
        year = self._next_year
        shown = self.shown or year
        rows = range(min(shown.start, year.start), max(shown.stop, year.stop))
        return rows.start, time_effect(self.model, self.model.record, rows)

    @property
    def _next_year(self) -> range:
        return range(self.model.fitted_rows, self.model.fitted_rows + round(YEAR))

    def new_creep(self, point: str) -> Fault | None:
        """The latest onset that nobody has accepted, if the point now creeps faster than it did
        in its first year."""
        first_row = np.argmax(~np.isnan(self.fitted.readings[:, self._place(point)]))
        onsets = [f for f in self.model.faults or () if f.point == point and f.kind == "creep"]
        new = [f for f in onsets if not f.accepted and self.fitted.row(f.first) > first_row + YEAR]
        rate = sum(fault.size for fault in onsets)
        known = sum(fault.size for fault in onsets if fault not in new)
        faster = [fault for fault in new if fault.size * rate > 0]
        return faster[-1] if faster and abs(rate) > abs(known) + 1e-9 else None

    def _place(self, point: str) -> int:
        return self.fitted.roles.points.index(point)

    @cached_property
    def _resolutions(self) -> np.ndarray:
        readings = self.model.fitted_record.readings
        return np.array([resolution(column) for column in readings.T])
