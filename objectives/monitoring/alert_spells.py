"""Spells of alert among one point's judged readings."""

import pandas as pd

from objectives.monitoring import alerts
from objectives.monitoring.alerts import ALERT, NO_LOADS

LEFT_OF_A_JUMP = 0.7
"""A point that is still off by this share of its jump has not returned."""


def spells(own: pd.DataFrame) -> list[pd.DataFrame]:
    """One point's unbroken spells of readings that trip a rule, each with the readings beyond the
    band that lead up to it."""
    trips = own["rule"].ne("")
    off = trips | ~own["measured"].between(own["lower"], own["upper"])
    ended = trips.shift(fill_value=False) & ~trips
    found = [spell for _, spell in own[off].groupby((~off | ended).cumsum())]
    return [spell for spell in found if spell["rule"].ne("").any()]


def is_jump(spell: pd.DataFrame) -> bool:
    """Whether only the view from recent readings shows it."""
    return set(spell["rule"]) - {""} <= {alerts.JUMP, alerts.PEAK}


def departures(spell: pd.DataFrame) -> pd.Series:
    """From the view that shows the spell."""
    centre = spell["expected"] if is_jump(spell) else spell["predicted"]
    return spell["peak"].fillna(spell["measured"]) - centre


def lasting_jumps(own: pd.DataFrame) -> list[pd.DataFrame]:
    """The spells that ended only because the second band grew with time, and not by a return."""
    own = own[own["status"] != NO_LOADS]
    jumps = own["measured"] - own["expected"]
    found = []
    for spell in spells(own):
        alerted = spell[spell["status"] == ALERT]
        sudden = alerted[jumps[alerted.index].abs() > alerts.WARNING_WIDTHS * alerted["jump_band"]]
        if len(sudden) and spell.index[-1] != own.index[-1]:
            last = sudden.index[-1]
            left = jumps[jumps.index > last].iloc[0] / jumps[last]
            if left > LEFT_OF_A_JUMP and is_jump(spell):
                found.append(spell)
    return found
