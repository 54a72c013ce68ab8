"""From all that is known of one point, with or without a model, to its finding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.instruments import is_dead, stuck_rows, usual_interval
from objectives.monitoring.alerts import ALARM, ALERT, NO_MODEL, NORMAL, OUTSIDE, WARNING
from objectives.monitoring.company import Instruments, Movement
from objectives.monitoring.findings import (
    GRAVEST_FIRST,
    NO_READINGS,
    RETIRED,
    STUCK,
    UNREADABLE,
    Alert,
    Concern,
    Finding,
    dates_of,
    is_silent,
    moment,
)
from objectives.monitoring.fixed_limits import Breaches
from objectives.monitoring.model_concerns import ModelCase
from objectives.reading.notes import counted, listing, quoted
from objectives.record import Record


@dataclass(frozen=True)
class LeftOut:
    """In the place of a point's model."""

    reason: str
    stored_rows: int
    """How far the record reached before the new input."""


@dataclass(frozen=True)
class PointCase:
    point: str
    record: Record
    period: range
    model: ModelCase | LeftOut
    limits: Sequence[Breaches]
    successors: tuple[str, ...]
    unreadable: str | None
    """Why its new input could not be read."""
    is_retired: bool

    def finding(self, others: Instruments) -> Finding:
        if self.is_retired and not len(self._checked):
            said = ["Out of service.", *(each.text for each in self._standing), self._last_read()]
            return Finding(self.point, RETIRED, " ".join(filter(None, said)), gist="out of service")
        concerns = sorted([*self.limit_alerts, *self._others()], key=_gravity)
        said = [concern.text for concern in concerns]
        if not (concerns and (alert := concerns[0].alert)):
            text = " ".join([*said, *self._remarks()])
            if concerns:
                doubtful = any(concern.doubtful for concern in concerns)
                return Finding(
                    self.point, concerns[0].status, text, doubtful, gist=concerns[0].gist
                )
            assert isinstance(self.model, ModelCase)
            return Finding(self.point, self.model.last_status, text, gist=self.model.latest)
        company = others.company_of(self.point, alert.movement)
        alerts = sum(concern.status == ALERT for concern in concerns)
        said[alerts:alerts] = [*self._as_predicted(), company.text]
        return Finding(
            self.point,
            ALERT,
            " ".join([*said, *self._remarks()]),
            tier=ALARM if self._has_alarm else WARNING,
            is_over=not alert.stands,
            since=alert.since,
            company=company,
            gist="; ".join(dict.fromkeys([concerns[0].gist, *self._limit_gist])),
        )

    @cached_property
    def limit_alerts(self) -> list[Concern]:
        """A warning is told beside its alarm only if it has outlasted it."""
        told: dict[str, Breaches] = {}
        found = []
        for each in self.limits:
            passed, alarm = each.since(self.record.dates[self.period.start]), told.get(each.key)
            if len(passed) and (alarm is None or each.stands > alarm.stands):
                told[each.key] = each
                found.append(self._breach(each, passed))
        return sorted(found, key=_gravity)

    def _breach(self, limit: Breaches, passed: pd.DataFrame) -> Concern:
        unit = self.record.unit_of(self.point) + " a day" * (limit.key == "rate")
        checked = passed[passed["date"] >= self.record.dates[self.period.start]]
        sizes = {
            "below": -checked["value"],
            "above": checked["value"],
            "rate": checked["value"].abs(),
        }
        worst = checked.loc[sizes[limit.key].idxmax()]
        spells = [spell for _, spell in passed.groupby(passed.index - np.arange(len(passed)))]
        latest = spells[-1]
        began = latest["date"].iloc[0]
        when = f"since {began:%Y-%m-%d}" if limit.stands else dates_of(latest)
        how = "faster than" if limit.key == "rate" else limit.key
        gist = f"{how} its {limit.tier} limit of {limit.limit:.10g} {unit.strip()}".rstrip()
        value = format(worst["value"], "+.3g" if limit.key == "rate" else ".7g")
        more = f", and in {counted(len(spells) - 1, 'earlier spell')}" if spells[1:] else ""
        text = (
            f"It {'has been' if limit.stands else 'was'} {gist} {when}{more}, and reached "
            f"{f'{value} {unit.strip()}'.rstrip()} on {moment(worst['date'], worst['time'])}."
        )
        first, last = self._read[latest.index[[0, -1]]]
        before = self._read[latest.index[0] - 1] if latest.index[0] else first - 1
        movement = Movement(before, first, self.period[-1] if limit.stands else last)
        alert = Alert(limit.tier, limit.stands, began, movement)
        return Concern(ALERT, text, f"{gist} {when}", alert=alert)

    def _others(self) -> Iterator[Concern]:
        if isinstance(self.model, ModelCase):
            yield from self.model.concerns()
        yield from self._standing
        if not self.unreadable:
            yield from self._silence()
        if not self.is_retired and (isinstance(self.model, ModelCase) or self.limits):
            yield from self._stuck()

    def _stuck(self) -> Iterator[Concern]:
        """A frozen value passes for a calm one until the loads have moved far enough."""
        if len(rows := stuck_rows(self.record.until(self.period.stop), self.point)):
            gist = f"the same {len(rows)} times since {self.record.dates[rows[0]]:%Y-%m-%d}"
            yield Concern(STUCK, f"It has read {gist}, as it never did before.", gist)

    @property
    def _standing(self) -> Iterator[Concern]:
        """What holds whether or not it was read."""
        if self.unreadable:
            text = f"Its new readings cannot be read: {self.unreadable}"
            yield Concern(UNREADABLE, text, self.unreadable)
        if isinstance(self.model, ModelCase):
            return
        gist = f"at the fit: {self.model.reason}"
        text, is_unjudged = f"It has no model ({gist}).", False
        if count := len(self._checked):
            is_unjudged = not any(each.judges_last for each in self.limits)
            judge = "not judged" if is_unjudged else "judged by its fixed limits alone"
            gist = f"{counted(count, 'reading')} {judge} ({gist})"
            text += f" Its {counted(count, 'new reading')} {'are' if count > 1 else 'is'} {judge}."
        if is_unjudged and not self.is_retired:
            text += " Give it fixed limits, or retire it, until a refit can take it in."
        yield Concern(NO_MODEL, text, gist, is_unjudged and not self.is_retired)

    def _silence(self) -> Iterator[Concern]:
        model, rows, last_row = self.model, self._read, self.period[-1]
        if isinstance(model, LeftOut) and not len(self._checked):
            # Limits watch a point, so its silence is a loss until it has long been dead.
            stored = self.record.readings[: model.stored_rows, self._place]
            if is_dead(stored) if self.limits else is_silent(rows, model.stored_rows - 1):
                return
            if not len(rows):
                return
        elif not len(rows):
            yield Concern(NO_READINGS, "It was not yet installed.", "not yet installed", False)
            return
        pause, interval = last_row - rows[-1], usual_interval(rows)
        in_alert = any(each.stands for each in self.limits)
        in_alert |= isinstance(model, ModelCase) and model.last_status == ALERT
        is_off = in_alert or (isinstance(model, ModelCase) and model.was_off)
        if not len(self._checked):
            overdue = is_off or pause >= interval * (0.5 if self.successors else 1)
        elif self.is_retired or len(rows) == 1:  # One reading tells of no interval.
            return
        else:
            has_missed_one = pause >= max(interval, 2)
            overdue = is_silent(rows, last_row)
            overdue |= has_missed_one and (is_off or bool(self.successors))
        if not overdue:
            if not len(self._checked):
                text = self._last_read(", and not yet due") + self._if_renamed
                yield Concern(NO_READINGS, text, "not yet due", False)
            return
        state = ", when it was in alert" if in_alert else ", when it was beyond the band" * is_off
        since = f"read since {self.record.dates[rows[-1]]:%Y-%m-%d}{state}"
        text, gist = f"Not {since}.", f"not {since}"
        if self.successors:
            text += self._if_renamed
            gist += f"; renamed to {self._successors}?"
        elif not is_off:
            text += " If it is out of service, name it with --retired."
        yield Concern(NO_READINGS, text, gist)

    @property
    def _successors(self) -> str:
        return listing(map(quoted, self.successors), separator=", ")

    @property
    def _if_renamed(self) -> str:
        names = self._successors
        return names and f" Is it renamed? The model does not know {names}."

    def _as_predicted(self) -> Iterator[str]:
        """A limit that is passed under a full reservoir is not a fault of the instrument."""
        model = self.model
        if isinstance(model, ModelCase) and model.checked["status"].isin([NORMAL, OUTSIDE]).all():
            yield "Its model raises no alert, so the loads may have taken it there."

    def _remarks(self) -> Iterator[str]:
        model = self.model
        if len(self._checked):
            if self.is_retired:
                yield "It is retired, but has been read."
            value = self.record.readings[self._read[-1], self._place]
            as_read = f"{value:.7g} {self.record.unit_of(self.point)}".rstrip()
            yield self._last_read(f", {model.latest if isinstance(model, ModelCase) else as_read}")
        if isinstance(model, ModelCase):
            yield from model.caveats()

    def _last_read(self, more: str = "") -> str:
        days = self.record.dates[self._read[-1:]]
        return f"Last read on {days[0]:%Y-%m-%d}{more}." if len(days) else ""

    @property
    def _has_alarm(self) -> bool:
        by_model = isinstance(self.model, ModelCase) and self.model.checked["tier"].eq(ALARM).any()
        return by_model or any(
            each.alert and each.alert.tier == ALARM for each in self.limit_alerts
        )

    @property
    def _limit_gist(self) -> list[str]:
        return [concern.gist for concern in self.limit_alerts[:1]]

    @cached_property
    def _read(self) -> np.ndarray:
        """The rows of all its readings."""
        return np.flatnonzero(~np.isnan(self.record.readings[: self.period.stop, self._place]))

    @property
    def _place(self) -> int:
        return self.record.roles.points.index(self.point)

    @property
    def _checked(self) -> np.ndarray:
        return self._read[self._read >= self.period.start]


def _gravity(concern: Concern) -> tuple[int, ...]:
    alert = concern.alert
    if alert:
        return 0, not alert.stands, alert.tier != ALARM, -alert.since.toordinal()
    return 1, not concern.doubtful, GRAVEST_FIRST.index(concern.status)
