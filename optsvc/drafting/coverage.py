"""Where loads are missing, either the readings of that time go or the load does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from objectives.reading.assemble import load_of
from objectives.reading.gaps import LONGEST_GAP, LongGap, within
from objectives.reading.notes import counted, iso, listing, quoted
from optsvc.drafting.obstacles import Period, period
from optsvc.drafting.proposal import Proposal, with_role

FIRST_THERMOMETER = 1 / 3  # of the readings that it may cost: no model does well without one
OTHER_LOADS = 0.03  # all together
NOTABLE = 0.25


@dataclass
class _Gap:
    first: int
    last: int
    loads: list[str]


def settle_gaps(proposals: Sequence[Proposal]) -> list[Period]:
    """Leaves out the loads that would cost too many readings. Returns the periods to exclude."""
    points = [point for point in with_role(proposals, "points") if len(point.values)]
    levels = [level for level in with_role(proposals, "level") if len(level.values)]
    if not points or not levels:
        return []
    days = np.concatenate([point.values.index for point in points])
    # A logger's readings must not outweigh those of the instruments that are read by hand.
    weights = np.concatenate([np.full(len(p.values), max(p.interval, 1)) for p in points])
    gaps = _gaps_of(levels[0], days)
    kept = ~_covered(days, gaps)
    if not kept.any():
        levels[0].take("level", "it has no values while the points are read")
        return []
    loads = with_role(proposals, "temperatures", "rainfall", "downstream_level")
    own = {id(load): _gaps_of(load, days) for load in loads}
    total, spare, has_thermometer = weights[kept].sum(), OTHER_LOADS, False

    def cost(load: Proposal) -> float:
        return float(weights[kept & _covered(days, own[id(load)])].sum() / total)

    built_in = _built_in_thermometers(proposals)
    for load in sorted(loads, key=lambda x: (x.role != "temperatures", id(x) in built_in, cost(x))):
        is_first = load.role == "temperatures" and not has_thermometer
        lost, share = _covered(days, own[id(load)]), cost(load)
        if id(load) in built_in and not is_first:
            load.leave_out("an instrument's own thermometer")
        elif days[kept & ~lost].max(initial=days.min()) < days[kept].max() - LONGEST_GAP:
            load.leave_out(f"it stops on {iso(load.values.index[-1])}", is_first)
        elif share > (FIRST_THERMOMETER if is_first else spare):
            gap = max(own[id(load)], key=lambda gap: _covered(days[kept], [gap]).sum())
            span = f"no values from {iso(gap.first)} to {iso(gap.last)}"
            load.leave_out(f"{span}, and it would cost {share:.0%} of the readings", is_first)
        else:
            gaps, kept, spare = gaps + own[id(load)], kept & ~lost, spare - share * (not is_first)
            has_thermometer |= is_first
    for load in loads:
        if id(load) in built_in and load.doubtful:
            load.leave_out("an instrument's own thermometer")
    return _periods(gaps, days, kept)


def _built_in_thermometers(proposals: Sequence[Proposal]) -> set[int]:
    """They stand beside an instrument's readings, to correct them."""
    tables = {id(part.table) for p in with_role(proposals, "points") for part in p.found.parts}
    return {
        id(load)
        for load in with_role(proposals, "temperatures")
        if load.has_own_file
        and load.found.shares_heading
        and id(load.found.parts[0].table) in tables
    }


def _gaps_of(proposal: Proposal, days: np.ndarray) -> list[_Gap]:
    first, last = int(days.min()), int(days.max())
    load = load_of(proposal.name, proposal.values, proposal.role == "rainfall")
    known, spans = proposal.values.index, load.long_gaps(last, None)
    try:
        load.stretch(first, first, None)
    except LongGap:
        spans += [(first, min(known[0] - 1, last))] * bool(first < known[0])
    return [_Gap(a, b, [proposal.name]) for a, b in spans if b >= first]


def _covered(days: np.ndarray, gaps: Sequence[_Gap]) -> np.ndarray:
    return within(days, [(gap.first, gap.last) for gap in gaps])


def _periods(gaps: Sequence[_Gap], days: np.ndarray, kept: np.ndarray) -> list[Period]:
    """The last has an end, or it would take all later readings from `check`."""
    first, last = days[kept].min(), days[kept].max()
    merged: list[_Gap] = []
    for gap in sorted(gaps, key=lambda gap: gap.first):
        if merged and (
            gap.first <= merged[-1].last + 1 or gap.last < first or merged[-1].last > last
        ):
            merged[-1].last = max(merged[-1].last, gap.last)
            merged[-1].loads += gap.loads
        else:
            merged.append(gap)
    periods = []
    for gap in merged:
        count, loads = int(_covered(days, [gap]).sum()), listing(map(quoted, gap.loads), 3, ", ")
        if count or first < gap.first < last:
            when = (
                "older than"
                if gap.last < first
                else "newer than"
                if gap.first > last
                else "in a gap of"
            )
            exclusion = period(None if gap.last < first else gap.first, gap.last)
            reason = f"{counted(count, 'reading')} {when} {loads}"
            periods.append(Period(exclusion, reason, count > NOTABLE * len(days)))
    return periods
