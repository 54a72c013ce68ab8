"""What a point's model finds wrong with it, and what the model cannot see."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.monitoring import alerts
from objectives.monitoring.alert_spells import departures, episodes, is_jump, lasting_jumps
from objectives.monitoring.alerts import ALARM, ALERT, NEW_ZERO, NO_LOADS, UNPRECEDENTED, WARNING
from objectives.monitoring.company import Movement
from objectives.monitoring.findings import (
    CREEPING,
    SHIFTED,
    TOO_WIDE,
    Alert,
    Concern,
    dates_of,
    moment,
)
from objectives.monitoring.load_view import LoadView
from objectives.reading.notes import counted
from objectives.screening.naming import amount

CAUSES = {
    alerts.FAR: "a reading far beyond the band",
    alerts.JUMP: "a jump from the recent readings",
    alerts.PEAK: "an excursion within a day",
    alerts.RUN: "a run beyond the band",
    alerts.DRIFT: "a slow drift",
}
FRESH_JUMP = 1.5
"""Half-widths from the reading before. The second view keeps an old jump in sight for long."""
_ACCEPT = "Once that is explained, refit with --accept-alerts."


@dataclass(frozen=True)
class ModelCase:
    point: str
    view: LoadView
    own: pd.DataFrame
    """Its judged readings since the fit, which may begin before the period."""
    first_day: pd.Timestamp

    def concerns(self) -> list[Concern]:
        return [*self._alerts(), *self._shifts(), *self._unjudged(), *self._blind_spots()]

    @cached_property
    def checked(self) -> pd.DataFrame:
        return self.own[self.own["date"] >= self.first_day]

    @property
    def last_status(self) -> str:
        return str(self.own["status"].iloc[-1]) if len(self.own) else alerts.NORMAL

    @property
    def was_off(self) -> bool:
        """At its last reading."""
        trips = len(self.own) and self.own["rule"].iloc[-1] != ""
        return bool(trips) or self.last_status == alerts.OUTSIDE

    @cached_property
    def latest(self) -> str:
        last = self.checked.iloc[-1]
        deviation = self.amount(last["measured"] - last["predicted"])
        band = self.amount(last["upper"] - last["predicted"], "±")
        return f"{deviation} from the prediction (band {band})"

    def caveats(self) -> Iterator[str]:
        bands, dates = self.view.bands, self.view.record.dates
        if step := self.view.undone.get(self.point):
            yield (
                f"The model was fitted with a step of {self.amount(step.size)} on "
                f"{dates[step.rows[0]]:%Y-%m-%d}. The point had returned by "
                f"{dates[step.rows[-1]]:%Y-%m-%d}, and is judged without it from then on."
            )
        if trend := bands.trends[self._place]:
            yield f"The model takes a trend of {self.amount(trend)} a year as given."
        if bands.hides_drift[self._place]:
            yield "Its band from the loads is too wide for a drift: only a jump would show."

    def amount(self, value: float, sign: str = "+") -> str:
        unit = self.view.record.unit_of(self.point)
        return amount(value, unit, sign, self.view.bands.narrower[self._place])

    def _alerts(self) -> Iterator[Concern]:
        """The latest spell, and the largest if that is another."""
        if not self.checked["status"].eq(ALERT).any():
            return
        found = [s for s in episodes(self.own) if self._in_period(s)["status"].eq(ALERT).any()]
        yield self._spell(found[-1])
        if earlier := found[:-1]:
            largest = max(earlier, key=lambda spell: departures(spell).abs().max())
            more = f" Also {counted(len(earlier) - 1, 'smaller spell')}." if earlier[1:] else ""
            yield self._spell(largest, more)

    def _spell(self, spell: pd.DataFrame, more: str = "") -> Concern:
        alerted = spell[spell["status"] == ALERT]
        beyond = spell[~spell["measured"].between(spell["lower"], spell["upper"])]
        causes = " and ".join(CAUSES[rule] for rule in alerted["rule"].unique())
        began, stands = alerted["date"].iloc[0], alerted.index[-1] == self.own.index[-1]
        if stands:
            when, state = f"since {began:%Y-%m-%d}", "In alert"
            off = f"since {beyond['date'].iloc[0]:%Y-%m-%d}" if len(beyond) else ""
        else:
            when, state = dates_of(alerted), "Was in alert"
            off = dates_of(beyond) if len(beyond) else ""
        between = spell.loc[alerted.index[0] : alerted.index[-1]]
        pauses = ", with pauses" if len(between) > len(alerted) else ""
        where = f"Beyond the band {off}" if off else "Within the band from the loads"
        text = f"{state} {when}{pauses}: {causes}. {where}, and {self._size(spell)}.{more}"
        gist = f"up to {self.amount(max(departures(spell), key=abs))} {when}"
        if alerted["rule"].eq(alerts.DRIFT).all():
            gist = f"{causes}, {gist}"
        tier = ALARM if self._in_period(alerted)["tier"].eq(ALARM).any() else WARNING
        alert = Alert(tier, stands, began, self._movement(spell, alerted, stands))
        return Concern(ALERT, text, gist, alert=alert)

    def _movement(self, spell: pd.DataFrame, alerted: pd.DataFrame, stands: bool) -> Movement:
        """The first jump of the period, which may come in an old alert, or else the start."""
        record, own = self.view.record, self.own
        jumps = (own["peak"].fillna(own["measured"]) - own["expected"]) / own["jump_band"]
        is_fresh = (jumps.abs() > alerts.WARNING_WIDTHS) & (jumps.diff().abs() > FRESH_JUMP)
        fresh = self._in_period(spell[is_fresh[spell.index]])
        first = (fresh if len(fresh) else spell[spell["rule"] != ""]).iloc[0]
        start = record.row((fresh if len(fresh) else spell)["date"].iloc[0])
        if not len(fresh) and first["rule"] == alerts.DRIFT:
            start -= alerts.OFFSET_DAYS
        read = np.flatnonzero(~np.isnan(record.readings[: max(start, 0), self._place]))
        last = self.view.rows[-1] if stands else record.row(alerted["date"].iloc[-1])
        row = record.row(first["date"])
        return Movement(int(read[-1]) if len(read) else start - 1, row, max(last, row))

    def _size(self, spell: pd.DataFrame) -> str:
        sizes = departures(spell)
        worst = spell.loc[sizes.abs().idxmax()]
        source = "the recent readings" if is_jump(spell) else "the prediction"
        when = moment(worst["date"], worst["peak_time"])
        return f"up to {self.amount(sizes[worst.name])} from {source}, on {when}"

    def _shifts(self) -> Iterator[Concern]:
        for spell in lasting_jumps(self.own)[-1:]:
            if self._in_period(spell)["status"].eq(ALERT).any() and self.last_status == ALERT:
                return  # The alert tells of it.
            first = spell[spell["rule"] != ""].iloc[0]
            size = self.amount(first["measured"] - first["expected"])
            gist = f"jumped by {size} on {first['date']:%Y-%m-%d} and did not return"
            yield Concern(SHIFTED, f"It {gist}. {_ACCEPT}", gist)

    def _unjudged(self) -> Iterator[Concern]:
        checked = self.checked
        if not checked["status"].isin([NO_LOADS, UNPRECEDENTED, NEW_ZERO]).any():
            return
        if len(unjudged := checked[checked["status"] == NO_LOADS]):
            count = counted(len(unjudged), "reading")
            gist = f"{count} {dates_of(unjudged)} cannot be judged without loads"
            suspect = unjudged[unjudged["rule"] != ""]
            more = f" With estimated loads it is {self._size(suspect)}." if len(suspect) else ""
            yield Concern(NO_LOADS, f"{gist}.{more}", gist)
        if self.last_status == NEW_ZERO:
            gist = "last readings measure its declared new zero"
            yield Concern(NEW_ZERO, f"Its {gist}, so they cannot be judged.", f"its {gist}")
        excused = checked[checked["status"] == UNPRECEDENTED]
        if len(suspect := excused[excused["rule"] != ""]):
            text = (
                f"Under unprecedented loads it shows {CAUSES[suspect['rule'].iloc[0]]} "
                f"{dates_of(suspect)}, {self._size(suspect)}: the model or the dam is at fault."
            )
            yield Concern(UNPRECEDENTED, text, self._size(suspect))
        elif len(excused) and excused.index[-1] == checked.index[-1]:
            gist = "its band does not hold"
            yield Concern(UNPRECEDENTED, f"Under unprecedented loads, {gist}.", gist)

    def _blind_spots(self) -> Iterator[Concern]:
        bands = self.view.bands
        if bands.too_wide[self._place]:
            least = self.amount(alerts.WARNING_WIDTHS * bands.narrower[self._place], "")
            moves = self.amount(np.ptp(bands.usual_range[:, self._place]), "")
            gist = f"a jump needs {least}, and it usually moves {moves}"
            yield Concern(TOO_WIDE, f"Its bands are too wide: {gist}.", gist)
        if creep := bands.new_creep(self.point):
            gist = f"has crept since about {creep.first}"
            yield Concern(CREEPING, f"It {gist}. {_ACCEPT}", gist)

    def _in_period(self, spell: pd.DataFrame) -> pd.DataFrame:
        return spell[spell["date"] >= self.first_day]

    @cached_property
    def _place(self) -> int:
        return self.view.record.roles.points.index(self.point)
