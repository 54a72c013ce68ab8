"""The status of each point, from the statuses of its readings."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from objectives.monitoring import alerts
from objectives.monitoring.alert_spells import departures, is_jump, lasting_jumps, spells
from objectives.monitoring.alerts import ALARM, ALERT, NO_LOADS, NORMAL, OUTSIDE, UNPRECEDENTED
from objectives.monitoring.check_bands import CheckBands
from objectives.reading.notes import counted, listing, quoted
from objectives.screening.naming import amount

NO_READINGS, TOO_WIDE, RETIRED = "no readings", "too wide", "retired"
SHIFTED, CREEPING = "shifted", "creeping"
GRAVEST_FIRST = (
    *(ALERT, SHIFTED, NO_READINGS, NO_LOADS, UNPRECEDENTED, TOO_WIDE, CREEPING),
    *(alerts.NEW_ZERO, OUTSIDE, NORMAL, RETIRED),
)
CAUSES = {
    alerts.FAR: "a reading far beyond the band",
    alerts.JUMP: "a jump from the recent readings",
    alerts.PEAK: "an excursion within a day",
    alerts.RUN: "a run beyond the band",
    alerts.DRIFT: "a slow drift",
}
_ACCEPT = "Once that is explained, refit with --accept-alerts."
LEAST_SILENCE = 14
"""Days. A point that was judged and in order may pause this long, or for three usual intervals."""


@dataclass(frozen=True)
class Finding:
    point: str
    status: str
    text: str
    doubtful: bool = False
    """It is not in alert, but neither is it known to be in order."""
    tier: str = ""
    """`warning` or `alarm`, for a point in alert."""
    is_over: bool = False
    """Whether its alert has ended."""


def gravest_first(findings: list[Finding]) -> list[Finding]:
    def rank(found: Finding) -> tuple[int, ...]:
        calm = found.status != ALERT, found.is_over, found.tier != ALARM, not found.doubtful
        return *calm, GRAVEST_FIRST.index(found.status)

    return sorted(findings, key=rank)


def usual_interval(read_rows: np.ndarray) -> float:
    """In days, between the last readings."""
    return float(np.median(np.diff(read_rows[-11:]))) if len(read_rows) > 1 else 0.0


def is_silent(read_rows: np.ndarray, row: int) -> bool:
    """Whether the pause up to `row` is far longer than those between the last readings."""
    return bool(row - read_rows.max(initial=0) > max(LEAST_SILENCE, 3 * usual_interval(read_rows)))


@dataclass(frozen=True)
class PointCase:
    """All that is known of one point at the end of a check."""

    point: str
    bands: CheckBands
    own: pd.DataFrame
    """Its judged readings since the fit, which may begin before the period."""
    first_day: pd.Timestamp
    last_day: pd.Timestamp
    read: pd.DatetimeIndex
    """The days of all its readings."""
    successors: tuple[str, ...]
    is_retired: bool

    def finding(self) -> Finding:
        if self.is_retired and self.checked.empty:
            return Finding(self.point, RETIRED, f"Out of service. {self._last_read}.")
        concerns = [
            *self._alerts(),
            *self._shifts(),
            *self._silence(),
            *self._unjudged(),
            *self._blind_spots(),
        ]
        sentences = [sentence for _, sentence, _ in concerns] + [*self._latest(), *self._caveats()]
        statuses = [status for status, _, _ in concerns] or [self.checked["status"].iloc[-1]]
        status = min(statuses, key=GRAVEST_FIRST.index)
        if status == ALERT:
            tier = ALARM if self.checked["tier"].eq(ALARM).any() else alerts.WARNING
            is_over = self.checked["status"].iloc[-1] != ALERT
            return Finding(self.point, status, " ".join(sentences), tier=tier, is_over=is_over)
        doubtful = any(is_doubt for _, _, is_doubt in concerns)
        return Finding(self.point, status, " ".join(sentences), doubtful)

    @cached_property
    def checked(self) -> pd.DataFrame:
        return self.own[self.own["date"] >= self.first_day]

    def _alerts(self) -> Iterator[tuple[str, str, bool]]:
        """The latest spell, and the largest if that is another."""
        found = [s for s in spells(self.own) if self._in_period(s)["status"].eq(ALERT).any()]
        if not found:
            return
        yield ALERT, self._spell(found[-1]), False
        if earlier := found[:-1]:
            largest = max(earlier, key=lambda spell: departures(spell).abs().max())
            more = f" Also {counted(len(earlier) - 1, 'smaller spell')}." if earlier[1:] else ""
            yield ALERT, self._spell(largest) + more, False

    def _spell(self, spell: pd.DataFrame) -> str:
        alerted = spell[spell["status"] == ALERT]
        beyond = spell[~spell["measured"].between(spell["lower"], spell["upper"])]
        causes = " and ".join(CAUSES[rule] for rule in alerted["rule"].unique())
        if alerted.index[-1] == self.own.index[-1]:
            text = f"In alert since {alerted['date'].iloc[0]:%Y-%m-%d}: {causes}."
            since = f"since {beyond['date'].iloc[0]:%Y-%m-%d}" if len(beyond) else ""
        else:
            text = f"Was in alert {_dates(alerted)}: {causes}."
            since = _dates(beyond) if len(beyond) else ""
        if since:
            return f"{text} Beyond the band {since}, and {self._size(spell)}."
        return f"{text} Within the band from the loads, and {self._size(spell)}."

    def _size(self, spell: pd.DataFrame) -> str:
        sizes = departures(spell)
        worst = spell.loc[sizes.abs().idxmax()]
        when = f"{worst['date']:%Y-%m-%d}"
        if pd.notna(worst["peak_time"]):
            when = f"{worst['peak_time']:%Y-%m-%d at %H:%M}"
        source = "the recent readings" if is_jump(spell) else "the prediction"
        return f"up to {self._amount(sizes[worst.name])} from {source}, on {when}"

    def _shifts(self) -> Iterator[tuple[str, str, bool]]:
        for spell in lasting_jumps(self.own)[-1:]:
            first = spell[spell["rule"] != ""].iloc[0]
            size = self._amount(first["measured"] - first["expected"])
            text = f"It jumped by {size} on {first['date']:%Y-%m-%d} and did not return. {_ACCEPT}"
            yield SHIFTED, text, True

    def _silence(self) -> Iterator[tuple[str, str, bool]]:
        rows = (self.read - self.last_day).days.to_numpy()
        pause, interval = -rows[-1], usual_interval(rows)
        last = self.own["status"].iloc[-1] if len(self.own) else NORMAL
        is_off = len(self.own) and (last in (ALERT, OUTSIDE) or self.own["rule"].iloc[-1] != "")
        if self.checked.empty:
            overdue = is_off or pause >= interval * (0.5 if self.successors else 1)
        elif self.is_retired:
            return
        else:
            has_missed_one = pause >= max(interval, 2)
            overdue = is_silent(rows - rows[0], -rows[0])
            overdue |= has_missed_one and (is_off or bool(self.successors))
        if not overdue:
            if self.checked.empty:
                yield NO_READINGS, f"{self._last_read}, and not yet due.", False
            return
        state = {ALERT: ", when it was in alert"}.get(last, ", when it was beyond the band")
        text = f"Not read since {self.read[-1]:%Y-%m-%d}{state if is_off else ''}."
        if self.successors:
            names = listing(map(quoted, self.successors), separator=", ")
            text += f" Is it renamed? The model does not know {names}."
        elif not is_off:
            text += " If it is out of service, name it with --retired."
        yield NO_READINGS, text, True

    def _unjudged(self) -> Iterator[tuple[str, str, bool]]:
        checked = self.checked
        if len(unjudged := checked[checked["status"] == NO_LOADS]):
            count = counted(len(unjudged), "reading")
            text = f"{count} {_dates(unjudged)} cannot be judged without loads."
            if len(suspect := unjudged[unjudged["rule"] != ""]):
                text += f" With estimated loads it is {self._size(suspect)}."
            yield NO_LOADS, text, True
        if len(checked) and checked["status"].iloc[-1] == alerts.NEW_ZERO:
            text = "Its last readings measure its declared new zero, so they cannot be judged."
            yield alerts.NEW_ZERO, text, True
        excused = checked[checked["status"] == UNPRECEDENTED]
        if len(suspect := excused[excused["rule"] != ""]):
            text = (
                f"Under unprecedented loads it shows {CAUSES[suspect['rule'].iloc[0]]} "
                f"{_dates(suspect)}, {self._size(suspect)}: the model or the dam is at fault."
            )
            yield UNPRECEDENTED, text, True
        elif len(excused) and excused.index[-1] == checked.index[-1]:
            yield UNPRECEDENTED, "Under unprecedented loads, its band does not hold.", True

    def _blind_spots(self) -> Iterator[tuple[str, str, bool]]:
        bands = self.bands
        if bands.too_wide[self._place]:
            least = self._amount(alerts.WARNING_WIDTHS * bands.narrower[self._place], "")
            moves = self._amount(np.ptp(bands.usual_range[:, self._place]), "")
            text = f"Its bands are too wide: a jump needs {least}, and it usually moves {moves}."
            yield TOO_WIDE, text, True
        if creep := bands.new_creep(self.point):
            yield CREEPING, f"It has crept since about {creep.first}. {_ACCEPT}", True

    def _latest(self) -> Iterator[str]:
        if not self.checked.empty:
            last = self.checked.iloc[-1]
            deviation = self._amount(last["measured"] - last["predicted"])
            band = self._amount(last["upper"] - last["predicted"], "±")
            yield f"{self._last_read}, {deviation} from the prediction (band {band})."

    def _caveats(self) -> Iterator[str]:
        if trend := self.bands.trends[self._place]:
            yield f"The model takes a trend of {self._amount(trend)} a year as given."
        if self.bands.hides_drift[self._place]:
            yield "Its band from the loads is too wide for a drift: only a jump would show."

    @property
    def _last_read(self) -> str:
        return f"Last read on {self.read[-1]:%Y-%m-%d}"

    def _in_period(self, spell: pd.DataFrame) -> pd.DataFrame:
        return spell[spell["date"] >= self.first_day]

    def _amount(self, value: float, sign: str = "+") -> str:
        unit = self.bands.fitted.unit_of(self.point)
        return amount(value, unit, sign, self.bands.narrower[self._place])

    @property
    def _place(self) -> int:
        return self.bands.fitted.roles.points.index(self.point)


def _dates(readings: pd.DataFrame) -> str:
    first, last = (f"{day:%Y-%m-%d}" for day in readings["date"].iloc[[0, -1]])
    return f"on {first}" if first == last else f"from {first} to {last}"
