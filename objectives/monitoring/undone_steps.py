"""Steps at the end of a fit that prove to have been the start of an excursion.

Screening takes steps that cancel within `EXCURSION_DAYS` for an excursion. It cannot where the fit
ends between them, and the point would then be in alert for good, though it is where it always was.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring.alerts import RUN_DAYS
from objectives.record import Record
from objectives.screening.faults import Fault
from objectives.screening.point_search import CONFIRMING_READINGS, EXCURSION_DAYS


@dataclass(frozen=True)
class UndoneStep:
    point: str
    size: float
    rows: range
    """From the step to the reading that confirms the return. After that it is taken back."""

    def taken_back(self, record: Record) -> Fault:
        day = record.dates[self.rows[-1]].date() + timedelta(days=1)
        return Fault(point=self.point, kind="step", first=day, last=day, size=-self.size)

    def left_out(self, record: Record) -> Fault:
        """Its readings lie on either level, so a forecast must not start from them."""
        first, last = (record.dates[self.rows[end]].date() for end in (0, -1))
        return Fault(point=self.point, kind="excursion", first=first, last=last, size=self.size)


def recent_steps(model: Forecaster) -> dict[str, list[Fault]]:
    """Those of each point that may yet be undone."""
    recent: dict[str, list[Fault]] = {}
    for fault in model.faults or ():
        if fault.kind == "step" and not (fault.accepted or fault.declared):
            age = model.fitted_rows_of(fault.point) - model.record.row(fault.first)
            if 0 < age <= EXCURSION_DAYS:
                recent.setdefault(fault.point, []).append(fault)
    return recent


def undone_steps(
    model: Forecaster, record: Record, rows: range, predicted: np.ndarray, half_widths: np.ndarray
) -> Iterator[UndoneStep]:
    """`predicted` is [day, point] for `rows`, from the loads and with the steps."""
    for point, steps in recent_steps(model).items():
        place, size = record.roles.points.index(point), sum(step.size for step in steps)
        deviations = record.readings[rows, place] - predicted[:, place]
        is_new = ~np.isnan(deviations) & (np.array(rows) >= model.fitted_rows_of(point))
        read, deviations = np.array(rows)[is_new], deviations[is_new]
        began = min(record.row(step.first) for step in steps)
        for first in np.flatnonzero(read <= began + EXCURSION_DAYS):
            last = max(first + CONFIRMING_READINGS - 1, read.searchsorted(read[first] + RUN_DAYS))
            off, width = np.median(deviations[first : last + 1]), half_widths[place]
            if last < len(read) and abs(off) > width and abs(off + size) < min(width, abs(off) / 2):
                yield UndoneStep(point, size, range(began, read[last] + 1))
                break
