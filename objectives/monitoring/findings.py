"""The status of each point, from the statuses of its readings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from objectives.monitoring.alerts import ALERT, DRIFT, NORMAL, OUTSIDE, RUN, UNPRECEDENTED
from objectives.record import Record

NO_READINGS = "no readings"
GRAVEST_FIRST = (ALERT, NO_READINGS, UNPRECEDENTED, OUTSIDE, NORMAL)
CAUSES = {RUN: "a run beyond the band", DRIFT: "a slow drift"}
LEAST_SILENCE = 60


@dataclass(frozen=True)
class Finding:
    point: str
    status: str
    text: str
    doubtful: bool = False
    """There is a sign of an alert, which the readings can neither confirm nor clear."""


def summarise(judged: pd.DataFrame, record: Record, first_day: pd.Timestamp) -> list[Finding]:
    findings = []
    for point, readings in zip(record.roles.points, record.readings.T, strict=True):
        own = judged[judged["point"] == point]
        rows = np.flatnonzero(~np.isnan(readings))
        checked = own[own["date"] >= first_day]
        alerts = checked[checked["status"] == ALERT]
        if not alerts.empty:
            findings.append(_alert(point, own, alerts, record.unit))
        elif checked.empty or is_silent(rows, len(record) - 1):
            findings.append(_silent(point, own, checked, record.dates[rows]))
        else:
            findings.append(_without_alert(point, checked, record.unit))
    return sorted(findings, key=lambda found: (GRAVEST_FIRST.index(found.status), -found.doubtful))


def is_silent(read_rows: np.ndarray, row: int) -> bool:
    """Whether the pause up to `row` is far longer than those between the last readings."""
    pauses = np.diff(read_rows[-11:])
    limit = max(LEAST_SILENCE, 3 * np.median(pauses) if len(pauses) else 0)
    return bool(row - read_rows.max(initial=0) > limit)


def _alert(point: str, own: pd.DataFrame, alerts: pd.DataFrame, unit: str) -> Finding:
    """Tells of the latest spell of alerts, which may have begun before the period."""
    last = alerts.iloc[-1]
    before = own.loc[: last.name]
    spell = before[(before["status"] == ALERT)[::-1].cummin()[::-1]]
    causes = " and ".join(CAUSES[rule] for rule in spell["rule"].unique())
    began = f"{spell['date'].iloc[0]:%Y-%m-%d}"
    if last.name == own.index[-1]:
        text = f"In alert since {began}: {causes}."
    elif len(spell) == 1:
        text = f"Was in alert on {began}: {causes}."
    else:
        text = f"Was in alert from {began} to {last['date']:%Y-%m-%d}: {causes}."
    return Finding(point, ALERT, f"{text} {_latest(own, unit)}")


def _silent(point: str, own: pd.DataFrame, checked: pd.DataFrame, read: pd.Index) -> Finding:
    text = f"Not read since {read[-1]:%Y-%m-%d}" if len(read) else "Not yet read"
    if not own.empty and own["status"].iloc[-1] == ALERT:
        return Finding(point, NO_READINGS, f"{text}, when it was in alert.", doubtful=True)
    return Finding(point, NO_READINGS, f"{text}.", doubtful=bool(checked["rule"].ne("").any()))


def _without_alert(point: str, checked: pd.DataFrame, unit: str) -> Finding:
    suspect = checked[checked["rule"] != ""]
    if suspect.empty:
        return Finding(point, checked["status"].iloc[-1], _latest(checked, unit))
    text = (
        f"On {suspect['date'].iloc[0]:%Y-%m-%d} it shows {CAUSES[suspect['rule'].iloc[0]]} under "
        f"unprecedented loads: either the model or the dam is at fault. {_latest(checked, unit)}"
    )
    return Finding(point, UNPRECEDENTED, text, doubtful=True)


def _latest(readings: pd.DataFrame, unit: str) -> str:
    last = readings.iloc[-1]
    deviation, half_width = last["measured"] - last["predicted"], last["upper"] - last["predicted"]
    decimals = max(2 - int(np.floor(np.log10(half_width or 1))), 0)
    return (
        f"Last read on {last['date']:%Y-%m-%d}, {deviation:+.{decimals}f} {unit} from the "
        f"prediction (band ±{half_width:.{decimals}f})."
    )
