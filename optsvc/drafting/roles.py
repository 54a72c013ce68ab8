"""What each column is probably for: from its heading and unit, its file's name, and its values."""

import re
from collections import Counter
from collections.abc import Sequence

from objectives.names import LENGTH_UNITS, bare_key, name_key
from objectives.reading.series import Series
from objectives.reading.survey import Found, Survey
from objectives.reading.titles import is_numbered
from objectives.units import is_length, unit_in_name
from optsvc.drafting.proposal import UNKNOWN_UNIT, UNUSED, Proposal, with_role
from optsvc.drafting.reservoir import choose_levels, lies_near
from optsvc.drafting.words import LEVELS, may_name_a_thermometer, meaning_of

_LOADS = {"temperature": "temperatures", "rain": "rainfall"}
_KINDS = {
    **{x: x for x in ("displacement", "joint", "levelling", "piezometer")},
    **{x: x for x in ("pressure", "seepage", "strain", "tilt")},
    "well": "piezometer",
    "instrument": "point",
}
_NO_LENGTHS = ("pressure", "seepage", "strain", "tilt")
_FORCES = ("kN", "MN", "kip", "kips", "tf")
_SPELLINGS = LENGTH_UNITS | {"毫米": "mm", "厘米": "cm", "米": "m", "masl": "m", "-": ""}


def propose_roles(survey: Survey) -> list[Proposal]:
    proposals = [_propose(found) for found in survey.found]
    unnamed = [p for p in proposals if p.kind == "unnamed" or p.kind in LEVELS]
    choose_levels(proposals)
    _settle_unnamed(proposals)
    _agree_on_kinds(with_role(unnamed, "points"))
    proposals += _empty_files(survey, proposals)
    _guess_units(proposals)
    return proposals


def _propose(found: Found) -> Proposal:
    """Anything that may be a water level keeps that meaning as its kind, for `choose_levels`."""
    unit = found.unit or unit_in_name(found.heading)
    unit = unit or unit_in_name(found.title) * found.parts[0].is_alone
    proposal = Proposal(found, unit=_SPELLINGS.get(name_key(unit).replace(".", ""), unit))
    meaning, values = _meaning(proposal), proposal.values
    if found.is_text and not (proposal.has_own_file and meaning in _KINDS and _is_only(found)):
        proposal.leave_out("text")
    elif meaning in ("aside", "flow"):
        proposal.leave_out("neither a reading of the dam nor a load")
    elif meaning in _LOADS:
        proposal.take(_LOADS[meaning])
    elif meaning:
        proposal.kind = _KINDS.get(meaning, meaning)
    elif _is_thermometer(proposal):
        proposal.take("temperatures")
    elif _is_like_rain(proposal):
        proposal.take("rainfall", "mostly zero, like rain")
    else:
        proposal.kind = "unnamed"
    if proposal.role in _LOADS.values() and values.nunique() < 2 and not found.error:
        proposal.leave_out("constant" if len(values) else "empty")
    return proposal


def _meaning(proposal: Proposal) -> str | None:
    """The heading's, unless the name of its file says more."""
    found, column = proposal.found, proposal.found.parts[0]
    own = meaning_of(found.heading, proposal.unit)
    if not found.title:
        return own
    # The words that a short title lacks may name the kind, or a dam such as Clear Lake.
    titled = meaning_of(found.title, proposal.unit)
    if titled is None or titled == "instrument":
        whole = meaning_of(column.table.grid.title, proposal.unit)
        titled = whole if whole in _KINDS and proposal.has_own_file else titled
    is_main = _is_only(found) or found.shares_heading
    if own == "flow":
        is_seepage = titled == "seepage" or (proposal.has_own_file and titled != "aside")
        return "seepage" if is_seepage else own
    if titled in _KINDS:
        is_level = own == "level" or (own in LEVELS and _is_only(found))
        is_unnamed = own == "instrument" or (
            own is None and (is_main or is_numbered(found.heading))
        )
        if is_unnamed or (is_level and is_main):
            return "piezometer" if is_level and titled in ("instrument", "pressure") else titled
    elif titled in LEVELS and own == "level" and not is_numbered(found.heading):
        return titled if titled == "downstream" or not is_numbered(found.title) else own
    elif own is None and _is_only(found):
        return titled
    return own


def _is_only(found: Found) -> bool:
    return found.parts[0].is_alone or len(found.parts[0].table.value_columns) == 1


def _is_thermometer(proposal: Proposal) -> bool:
    found = proposal.found
    names = [found.heading, *[found.title] * _is_only(found)]
    is_named = any(map(may_name_a_thermometer, names)) and not is_length(proposal.unit)
    return is_named and not (~proposal.values.between(-50, 60)).mean() > 0.05


def _is_like_rain(proposal: Proposal) -> bool:
    values = proposal.values
    may_be = proposal.unit in ("", "mm") and not proposal.has_own_file and values.nunique() > 1
    return bool(may_be and values.min() >= 0 and (values == 0).mean() > 0.3)


def _settle_unnamed(proposals: Sequence[Proposal]) -> None:
    """A point too many costs less than an instrument that nobody checks."""
    level = next(iter(with_role(proposals, "level")), None)
    for point in with_role(proposals, "points"):
        if point.kind != "unnamed":
            continue
        found, table = point.found, point.found.parts[0].table
        point.kind = "piezometer" if level and lies_near(point, level) else "point"
        is_headed = table.header.row is not None or bool(table.form.columns)
        is_tagged = bool(point.unit) or (is_headed and is_numbered(found.heading))
        is_read_by_hand = level and point.interval > 2 * level.interval
        if point.values.nunique() < 2 and not found.error:
            if not (is_tagged or (point.has_own_file and _is_only(found))):
                point.leave_out("constant" if len(point.values) else "empty")
        elif found.is_repeated and not is_numbered(found.heading):
            point.leave_out("the same in several files, and its name does not say what it is", True)
        elif not (is_tagged or point.has_own_file or is_read_by_hand):
            point.take("points", "the name does not say what is measured")


def _agree_on_kinds(points: Sequence[Proposal]) -> None:
    """Their kinds come from their values, in which a dead or deep one differs from its like."""
    families: dict[tuple[str, str, str], list[Proposal]] = {}
    for point in points:
        key = _family(point), _pattern(point.found.heading), point.unit
        families.setdefault(key, []).append(point)
    for family in families.values():
        kinds = Counter(point.kind for point in family if point.kind != "point")
        for point in family if kinds.total() >= len(family) / 2 else ():
            point.kind = kinds.most_common(1)[0][0]


def _empty_files(survey: Survey, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Those named as instruments stay in the study, so that they are missed by name."""
    known = {bare_key(x) for p in proposals for x in (p.found.title, p.found.heading)}
    families = {_family(p): p for p in reversed(proposals) if p.has_own_file}
    families |= {_family(p): p for p in with_role(proposals, "points") if p.has_own_file}
    added = []
    for file in survey.unread:
        if file.error:
            continue
        title = survey.title_of(file)
        point, meaning = Proposal(Found(Series(title, ()), title)), meaning_of(title)
        if sibling := families.get(_family(point)):
            point.role, point.kind = sibling.role, sibling.kind
        elif meaning in _KINDS or (meaning is None and is_numbered(title)):
            point.kind = _KINDS.get(meaning or "", "point")
        else:
            point.role = UNUSED
        if point.role == "points" and bare_key(title) not in known:
            known.add(bare_key(title))
            added.append(point)
    return added


def _family(proposal: Proposal) -> str:
    return _pattern(proposal.found.title if proposal.has_own_file else proposal.found.heading)


def _pattern(name: str) -> str:
    """What `PZ-01` and `PZ-02 (m)` share."""
    return re.sub(r"\d+", "0", bare_key(name))


def _guess_units(proposals: Sequence[Proposal]) -> None:
    points, level = with_role(proposals, "points"), next(iter(with_role(proposals, "level")), None)
    for point in points:  # one that is not known, as in `Anchor stress (kN)`
        own = re.fullmatch(r".*[(\[]([^()\[\]\d][^()\[\]]{0,9})[)\]]", point.found.heading)
        if own and own[1] in _FORCES:
            point.unit = own[1]
        elif own and not point.unit and point.kind in _NO_LENGTHS and not own[1].isupper():
            point.unit = own[1] if len(own[1]) <= 3 or "/" in own[1] else ""
    stated: dict[tuple[str, str, str], set[str]] = {}
    for point in (point for point in points if point.unit):
        for heading in "", _pattern(point.found.heading):  # an empty file has none
            stated.setdefault((point.kind, _family(point), heading), set()).add(point.unit)
    for point in (point for point in points if not point.unit):
        heading = _pattern(point.found.heading) if point.found.parts else ""
        if len(units := stated.get((point.kind, _family(point), heading), set())) == 1:
            (point.unit,) = units
        elif point.kind == "piezometer":
            point.unit = (level and level.unit) or "m"
            point.is_unit_guessed = not (level and level.unit and lies_near(point, level))
        else:
            point.unit, point.is_unit_guessed = (
                UNKNOWN_UNIT if point.kind in _NO_LENGTHS else "mm",
                True,
            )
