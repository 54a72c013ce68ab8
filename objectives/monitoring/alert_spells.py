"""Spells of alert among one point's judged readings."""

import numpy as np
import pandas as pd

from objectives.monitoring import alerts
from objectives.monitoring.alerts import ALERT, NO_LOADS
from objectives.record import YEAR

LEFT_OF_A_JUMP = 0.7
"""A point that is still off by this share of its jump has not returned."""
BACK, FEW_READINGS = 0.35, 5
"""One whose few readings in a row are off by less than this share has."""


def spells(own: pd.DataFrame) -> list[pd.DataFrame]:
    """One point's unbroken spells of readings that trip a rule, each with the readings beyond the
    band that lead up to it."""
    trips = own["rule"].ne("")
    if not trips.any():
        return []
    off = trips | ~own["measured"].between(own["lower"], own["upper"])
    ended = trips.shift(fill_value=False) & ~trips
    found = [spell for _, spell in own[off].groupby((~off | ended).cumsum())]
    return [spell for spell in found if spell["rule"].ne("").any()]


def episodes(own: pd.DataFrame) -> list[pd.DataFrame]:
    """The spells, joined where the point did not come back within the band between them."""
    found: list[pd.DataFrame] = []
    for spell in spells(own):
        follows = found and own.index.get_loc(found[-1].index[-1]) + 1 == own.index.get_loc(
            spell.index[0]
        )
        found.append(pd.concat([found.pop(), spell]) if follows else spell)
    return found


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
            if left > LEFT_OF_A_JUMP and is_jump(spell) and not _is_back(own, spell, jumps[last]):
                found.append(spell)
    return found


def _is_back(own: pd.DataFrame, spell: pd.DataFrame, jump: float) -> bool:
    """Whether the view from the loads has the point where it was in the year before: just after
    the spell, as when the jump was itself a return, or by now. Either counts only if that view is
    sharp enough to show the jump: by its scatter in that year, or over longer by its band."""
    deviations, age = own["measured"] - own["predicted"], spell["date"].iloc[0] - own["date"]
    before, after = deviations[age.dt.days.between(1, YEAR)], deviations.loc[spell.index[-1] + 1 :]
    level = before.median() if len(before) else 0
    scatter = (
        2 * np.ptp(before.quantile([0.25, 0.75])) if len(before) > 2 * FEW_READINGS else np.inf
    )
    band = (spell["upper"] - spell["predicted"]).iloc[-1]
    views = (after.head(FEW_READINGS), min(scatter, band)), (after.tail(FEW_READINGS), band)
    return any(abs(jump) > blur and (then.median() - level) / jump < BACK for then, blur in views)
