"""Which of the water levels is the reservoir's, and which the tailwater's."""

from collections.abc import Sequence

from objectives.reading.survey import COPY_TOLERANCE, agree, spread_of
from objectives.reading.titles import is_numbered
from optsvc.drafting.proposal import Proposal, with_role
from optsvc.drafting.words import LEVELS, meaning_of

# How plainly a column claims to be the reservoir's level, from not at all.
_NO, _UNNAMED, _OF_AN_INSTRUMENT, _A_LEVEL, _REPEATED, _NAMED = range(6)
_LEAST_MOVEMENT = 0.1  # metres: a benchmark's elevation moves less


def choose_levels(proposals: Sequence[Proposal]) -> None:
    """The levels that are neither become points. A piezometer that is named as one never is."""
    points = with_role(proposals, "points")
    claims = {id(point): _claim(point) for point in points}
    # The dam's own table may give the level under any name, beside instruments headed `Level`.
    gauges = [point for point in points if claims[id(point)] == _OF_AN_INSTRUMENT]
    for point in points:
        if claims[id(point)] == _UNNAMED and any(lies_near(gauge, point) for gauge in gauges):
            claims[id(point)] = _OF_AN_INSTRUMENT
    if (best := max(claims.values(), default=_NO)) > _NO:
        rivals = [point for point in points if claims[id(point)] == best]
        level = _choose(rivals, "level", best in (_NAMED, _REPEATED))
        is_one_of_a_family = best == _OF_AN_INSTRUMENT and level.found.parts[0].is_alone
        if level.kind == "unnamed":
            level.take("level", "no name says level, and this one is most like it")
        elif is_one_of_a_family and meaning_of(level.found.title) != "reservoir":
            level.take("level", "no name says reservoir, and this level moves most")
        for other in with_role(points, "points"):
            may_be_copy = claims[id(other)] > _OF_AN_INSTRUMENT or (
                other.kind in LEVELS and not other.found.parts[0].is_alone
            )
            if may_be_copy and _is_copy(other, level):
                other.leave_out("a copy of the reservoir's level")
    below = [p for p in with_role(points, "points") if p.kind == "downstream" and _may_be_load(p)]
    if below := [p for p in below if not (p.found.shares_heading and is_numbered(p.found.title))]:
        _choose(below, "downstream_level", True)
    for point in with_role(points, "points"):
        if point.kind not in LEVELS:
            continue
        if point.values.nunique() < 2 and not _is_instrument(point):
            point.leave_out("constant" if len(point.values) else "empty")
        elif point.kind == "downstream":  # as a pendulum's direction
            point.kind = "point"
        else:
            point.kind = "levelling" if _is_still(point) else "piezometer"


def lies_near(point: Proposal, level: Proposal) -> bool:
    """Whether its values are elevations of water. Small numbers may be anything."""
    if point.unit not in ("", "m", "ft") or not len(point.values) or not len(level.values):
        return False
    middle, spread = level.values.median(), spread_of(level.values)
    is_near = abs(point.values.median() - middle) < min(max(5 * spread, 50), middle / 3)
    return bool(is_near and middle > 3 * spread and spread_of(point.values) > _LEAST_MOVEMENT)


def _claim(point: Proposal) -> int:
    found = point.found
    if not _may_be_load(point):
        return _NO
    if point.kind == "unnamed":
        if point.unit not in ("", "m", "ft") or not (point.values > 0).mean() > 0.98:
            return _NO
        return _UNNAMED + found.is_repeated if found.is_repeated or not point.has_own_file else _NO
    if point.kind == "reservoir" and not (found.shares_heading and is_numbered(found.title)):
        return _NAMED
    if point.kind not in ("reservoir", "level") or (_is_instrument(point) and _is_still(point)):
        return _NO
    return _REPEATED if found.is_repeated else _A_LEVEL - _is_instrument(point)


def _is_instrument(point: Proposal) -> bool:
    return is_numbered(point.found.title if point.has_own_file else point.found.heading)


def _is_still(point: Proposal) -> bool:
    return 0 < spread_of(point.values) < _LEAST_MOVEMENT


def _may_be_load(point: Proposal) -> bool:
    return point.values.nunique() > 1 or point.found.error is not None


def _choose(rivals: Sequence[Proposal], role: str, are_gauges: bool) -> Proposal:
    """A piezometer may stand higher than the reservoir, but follows only part of its swing."""
    top = max((rival.values.median() for rival in rivals if len(rival.values)), default=0)
    high = [rival for rival in rivals if rival.values.median() >= top - abs(top) / 2] or rivals
    most = max(
        len(rival.values) and rival.values.index[-1] - rival.values.index[0] for rival in high
    )
    long = [x for x in high if len(x.values) and x.values.index[-1] - x.values.index[0] >= most / 2]
    widest = max(long or high, key=lambda rival: spread_of(rival.values))
    alike = [x for x in long if spread_of(x.values) >= 0.9 * spread_of(widest.values)]
    if len(alike) > 2 and not any(x.found.parts[0].is_alone for x in alike):
        # Copies of the level, of which one has another datum.
        widest = sorted(alike, key=lambda rival: rival.values.median())[len(alike) // 2]
    copies = [rival for rival in rivals if rival is widest or _is_copy(rival, widest)]
    chosen = max(copies, key=lambda rival: (len(rival.values), rival is widest))
    others = [rival for rival in rivals if all(rival is not copy for copy in copies)]
    chosen.take(role, "of several levels, this one moves most" * bool(others))
    for other in others if are_gauges else ():
        other.leave_out(f"it could also be the {role}")
    for copy in copies if role != "level" else ():
        if copy is not chosen:
            copy.leave_out("a copy of the tailwater's level")
    return chosen


def _is_copy(one: Proposal, other: Proposal) -> bool:
    """What has a file to itself is an instrument, unless it all but equals the other."""
    days, own = other.values.index, one.values.index
    overlap = len(days) and ((days[0] <= own) & (own <= days[-1])).sum()
    are_alone = one.found.parts[0].is_alone and other.found.parts[0].is_alone
    return overlap > 0 and agree(
        [one.values, other.values], COPY_TOLERANCE / (20 if are_alone else 2)
    )
