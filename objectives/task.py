"""The prediction task: which readings are fitted, and which are scored."""

from datetime import date
from functools import cached_property

import numpy as np

from objectives.cache import Cache
from objectives.errors import InputError
from objectives.instruments import LEAST_READINGS, LEAST_SPAN_DAYS, why_unreliable, why_worthless
from objectives.metrics import Scores, score
from objectives.model import Setup
from objectives.new_zeros import new_zeros, zero_is_unknown
from objectives.record import Record
from objectives.settings import TaskSettings

SHARE_BEFORE_TEST = 0.8
TRAINING_SHARE_OF_THAT = 0.75
LONGEST_FOLD_DAYS = 365
SHARE_IN_FOLDS = 0.6


class Task:
    """A record split in time. Periods are ranges of its rows.

    `record` holds the points that these periods suit, and `whole` all of them. `set_aside` names
    the others, each with the reason.

    Args:
        record: The loads and readings.
        settings: The `[task]` table. Dates that it leaves out split the readings 6:2:2.
    """

    def __init__(self, record: Record, settings: TaskSettings) -> None:
        self.record, self.whole, self.cache = record, record, Cache()
        read_rows = record.read_rows
        if not len(read_rows):
            raise InputError("the record holds no readings of its points.")
        first, stop = int(read_rows[0]), int(read_rows[-1]) + 1
        if settings.test_until:
            stop = min(stop, record.row(settings.test_until) + 1)
        validation, test = self._split_for_most(settings, first, stop)
        if not first < validation < test < stop:
            raise InputError(
                f"the readings run from {self._date(first)} to {self._date(stop - 1)}, and "
                f"validation_from ({self._date(validation)}) and test_from ({self._date(test)}) "
                "must lie between those dates, in that order."
            )
        self.train = range(first, validation)
        self.validation = range(validation, test)
        self.test = range(test, stop)
        self.settings = settings.model_copy(
            update={"validation_from": self._date(validation), "test_from": self._date(test)}
        )
        columns = zip(record.roles.points, record.readings.T, strict=True)
        reasons = {point: self._why_unsuited(readings, point) for point, readings in columns}
        self.set_aside = {point: reason for point, reason in reasons.items() if reason}
        if len(self.set_aside) == len(reasons):
            point, reason = next(iter(self.set_aside.items()))
            raise InputError(
                f"no point can be tuned: '{point}' {reason}. Check the readings, or move "
                "validation_from or test_from."
            )
        self.record = record.only([point for point in reasons if point not in self.set_aside])
        self.train = range(int(self.record.read_rows[0]), validation)
        self._check_readings_vary()

    @cached_property
    def training_record(self) -> Record:
        """All that a trial may fit on."""
        return self.record.until(self.validation.start)

    @cached_property
    def tuning_record(self) -> Record:
        """All that a search may see, and what its winner is refitted on."""
        return self.record.until(self.test.start)

    def setup(self, seed: int = 0) -> Setup:
        """For a model of this task."""
        return Setup(self.settings.horizon, self.settings.history, seed, self.cache)

    def measured(self, period: range) -> np.ndarray:
        """[day, point], without the readings on a new zero that no forecast could yet know."""
        zeros = (zero for zero in new_zeros(self.record) if zero.first >= period.start)
        unknown = zero_is_unknown(zeros, self.record, period, self.settings.horizon)
        return np.where(unknown, np.nan, self.record.readings[period])

    def score(self, period: range, predicted: np.ndarray) -> Scores:
        return score(self.measured(period), predicted, self.record.roles.points, self.record.units)

    def _date(self, row: int) -> date:
        return (self.record.start.astype("datetime64[D]") + np.timedelta64(row, "D")).item()

    def _split_for_most(self, settings: TaskSettings, first: int, stop: int) -> tuple[int, int]:
        """A few old instruments must not put the training period before most of the others."""
        is_read = ~np.isnan(self.record.readings[:stop])
        is_read = is_read[:, is_read.any(axis=0)]

        def suited(split: tuple[int, int]) -> int:
            counts = (part.sum(axis=0) for part in np.split(is_read, np.maximum(split, 0)))
            enough = map(np.greater_equal, counts, LEAST_READINGS.values())
            return int(np.logical_and(*enough).sum())

        usual = self._split(settings, first, stop)
        if 2 * suited(usual) >= is_read.shape[1]:
            return usual
        most_began = int(np.quantile(is_read.argmax(axis=0), 0.5, method="higher"))
        return max(usual, self._split(settings, most_began, stop), key=suited)

    def _split(self, settings: TaskSettings, first: int, stop: int) -> tuple[int, int]:
        """The given dates. What is not given keeps the proportions 6:2:2."""
        validation = self.record.row(settings.validation_from) if settings.validation_from else None
        if settings.test_from:
            test = self.record.row(settings.test_from)
        elif validation is not None:
            test = (validation + stop) // 2
        else:
            test = first + round(SHARE_BEFORE_TEST * (stop - first))
        if validation is None:
            validation = first + round(TRAINING_SHARE_OF_THAT * (test - first))
        return validation, test

    def _why_unsuited(self, readings: np.ndarray, point: str) -> str | None:
        if reason := why_worthless(readings):
            return reason
        for name, period in ("training", self.train), ("validation", self.validation):
            count, least = (~np.isnan(readings[period])).sum(), LEAST_READINGS[name]
            if count < least:
                has = f"has {count} reading{'' if count == 1 else 's'}"
                return f"{has} in {self._describe(name, period)} and needs {least}"
        if not self.settings.screen:
            return None
        stop, first = self.test.start, int(np.argmax(~np.isnan(readings)))
        # Its validation errors would be those of seasons that it has not seen.
        if self.train.stop - first < min(LEAST_SPAN_DAYS, len(self.train) / 2):
            return f"was first read on {self._date(first)}, too late in the training period"
        return why_worthless(readings[:stop]) or why_unreliable(self.whole.until(stop), point)

    def _check_readings_vary(self) -> None:
        periods = {"training": self.train, "validation": self.validation, "test": self.test}
        for name, period in periods.items():
            readings = self.record.readings[period]
            if not (np.fmax.reduce(readings) > np.fmin.reduce(readings)).any():
                where = self._describe(name, period)
                raise InputError(f"no point's readings vary in {where}, so R² is undefined.")

    def _describe(self, name: str, period: range) -> str:
        return f"the {name} period ({self._date(period[0])} to {self._date(period[-1])})"


def rolling_folds(task: Task, count: int) -> list[TaskSettings]:
    """Expanding windows as in paper 1's Table 6. The last fold ends with the record.

    Each period is a year, or shorter where that would leave under 40% to the first training.
    """
    if count < 1:
        raise InputError("the number of folds must be at least 1.")
    first, stop = task.train.start, task.test.stop
    length = min(LONGEST_FOLD_DAYS, int(SHARE_IN_FOLDS * (stop - first) / (count + 1)))
    return [
        task.settings.model_copy(
            update={
                "validation_from": task._date(end - 2 * length),
                "test_from": task._date(end - length),
                "test_until": task._date(end - 1),
            }
        )
        for end in (stop - length * later for later in reversed(range(count)))
    ]
