"""The task as a search sees it: without the faults of its training and validation periods."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from objectives.metrics import Scores, score
from objectives.record import Record
from objectives.screening.faults import Fault, leave_out, mend, offsets
from objectives.screening.search import declared_faults, find_faults
from objectives.task import Task


class ScreenedTask(Task):
    """The test period is never screened: its readings are scored as they were read."""

    @classmethod
    def of(cls, task: Task) -> ScreenedTask:
        if isinstance(task, cls):
            return task
        screened = cls(task.whole, task.settings)
        screened.cache = task.cache
        return screened

    @cached_property
    def faults(self) -> tuple[Fault, ...] | None:
        """None with `screen = false`, unless steps are declared."""
        find = find_faults if self.settings.screen else declared_faults
        return find(self.record.until(self.test.start), scored_from=self.validation.start)

    def take_faults(self, found: tuple[Fault, ...] | None) -> None:
        """Those that another process has found in this task, which spares this one the search."""
        vars(self).setdefault("faults", found)

    @cached_property
    def tuning_record(self) -> Record:
        return mend(self.faults or (), self.record.until(self.test.start))

    @cached_property
    def training_record(self) -> Record:
        return self.tuning_record.until(self.validation.start)

    def validate(self, predicted: np.ndarray) -> Scores:
        """Score [day, point] predictions of the mended validation period, in measured values."""
        measured, shifts = self._validation
        return score(measured, predicted + shifts, self.record.roles.points)

    @cached_property
    def _validation(self) -> tuple[np.ndarray, np.ndarray]:
        faults, period = self.faults or (), self.validation
        return leave_out(faults, self.record).readings[period], offsets(faults, self.record)[period]
