"""What each column is probably for: from its name, then its unit, then its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from objectives.instruments import LEAST_READINGS
from objectives.names import TEMPERATURE_UNITS, words_of
from objectives.reading.assemble import load_of
from objectives.reading.gaps import LongGap
from objectives.reading.survey import Found
from objectives.reading.suspects import Kind
from objectives.units import is_flow, is_length, is_other_than_length, unit_in_name

UNUSED = "unused"
# The first that matches decides: a "piezometric level" is no reservoir level, and an "upstream
# displacement" is a point. English, French, German, Spanish, Portuguese, Italian and Chinese.
_ROLE_WORDS = {
    "temperatures": r"temp(?!s\b|o\b)|therm|termo|[气水]温|温度|溫度",
    UNUSED: r"seep|leak|fuite|sicker|filtra|piez|piéz|\bpz|uplift|press|druck|flow|d[ée]bit"
    r"|discharge|volum|storage|humid|wind|batt|volt|strain|stress|quality|flag|status"
    r"|alarm|limit|threshold|^(record|no|nr|id|index|row|year|month|day|week)$|渗|扬压|流量|应[力变]|序号",
    "rainfall": r"\brain|precip|précip|pluie|pluvi|\bregen|niederschlag|lluvia|chuva"
    r"|pioggia|雨|降水",
    "points": r"\bdisp|d[ée]plac|desplaz|desloc|spost|verschieb|deform|deflect|pend[uo]l|plumb"
    r"|radial|tangential|settle|tassement|crack|joint|extenso|^(p|pl|ip|point) ?\d+$"
    r"|位移|变形|沉降|垂线|裂缝",
    "downstream_level": r"down ?stream|tail ?water|\baval|unterwasser|abajo|jusante|valle"
    r"|下游|尾水",
    "level": r"level|up ?stream|reservoir|head ?water|\bpool|niveau|\bcote|retenue|amont|stau"
    r"|wasserstand|pegel|n[ií]vel|\bcota|livello|invaso|^(h|wl|rwl)$|水位|上游",
}
_THERMOMETER = re.compile(r"(t ?(air|water|[a-z])?|air|luft|concrete) ?\d*")
_POINT_UNITS = ("mm", "μm")
_KINDS: dict[str | None, Kind] = {
    "temperatures": "temperature",
    "rainfall": "rain",
    "level": "level",
    "downstream_level": "level",
}


@dataclass
class Proposal:
    column: Found
    role: str
    """A key of `[data]`, or UNUSED."""
    remark: str = ""
    doubtful: bool = False

    def leave_out(self, why: str) -> None:
        self.role, self.remark, self.doubtful = UNUSED, why, True


def kind_of(name: str, unit: str) -> Kind:
    return _KINDS.get(_role_by_name(name, unit), "point")


def propose_roles(columns: Sequence[Found]) -> list[Proposal]:
    proposals = [_propose(column) for column in columns]
    _settle_levels(proposals)
    _settle_points(proposals)
    _leave_out_patchy_loads(proposals)
    return proposals


def with_role(proposals: Sequence[Proposal], *roles: str) -> list[Proposal]:
    return [proposal for proposal in proposals if proposal.role in roles]


def _role_by_name(name: str, unit: str) -> str | None:
    if unit in TEMPERATURE_UNITS:
        return "temperatures"
    roles = [role for role, words in _ROLE_WORDS.items() if re.search(words, words_of(name))]
    if unit in _POINT_UNITS:  # such as "Downstream (mm)" or "Thermal displacement (mm)"
        roles = [role for role in roles if role not in ("temperatures", "downstream_level")]
    role, unit = next(iter(roles), None), unit or unit_in_name(name)
    if role in ("temperatures", "rainfall") or is_length(unit):
        return role
    if is_flow(name, unit) or (is_other_than_length(unit) and role in (None, "points")):
        return UNUSED
    return role


def _propose(column: Found) -> Proposal:
    values = column.values
    if column.is_text:
        return Proposal(column, UNUSED, "text")
    if values.nunique() < 2:
        return Proposal(column, UNUSED, "constant" if len(values) else "empty")
    if role := _role_by_name(column.name, column.unit):
        return Proposal(column, role, "neither a displacement nor a load" * (role == UNUSED))
    if values.min() >= 0 and (values == 0).mean() > 0.3:
        return Proposal(column, "rainfall", "mostly zero, like rain", doubtful=True)
    if _THERMOMETER.fullmatch(words_of(column.name)) and values.between(-50, 60).all():
        return Proposal(column, "temperatures")
    if column.unit in _POINT_UNITS:
        return Proposal(column, "points")
    return Proposal(column, "points", "its name does not say what it measures", doubtful=True)


def _settle_levels(proposals: Sequence[Proposal]) -> None:
    """There is one level on each side, and the reservoir's is the higher."""
    unnamed = [p for p in with_role(proposals, "points") if p.doubtful]
    if not with_role(proposals, "level") and unnamed:
        highest = max(unnamed, key=lambda proposal: proposal.column.values.median())
        if highest.column.values.min() > 0:
            highest.role, highest.remark = "level", "no name says level, and this one is highest"
    for role in ("level", "downstream_level"):
        rivals = sorted(with_role(proposals, role), key=lambda p: -p.column.values.median())
        for rival in rivals[1:]:
            rival.leave_out(f"it could also be the {role}")
            rivals[0].remark, rivals[0].doubtful = "the highest of several levels", True


def _settle_points(proposals: Sequence[Proposal]) -> None:
    """Beside points that are named as such, a column of unknown kind is more likely not one."""
    points = with_role(proposals, "points")
    sure = [point for point in points if not point.doubtful]
    for point in points:
        if sure and point.doubtful:
            point.leave_out(point.remark)
    if not (points := with_role(proposals, "points")):
        return
    first, last = _span(points)
    edges = first + np.array([0, 0.6, 0.8]) * (last - first)
    least = [LEAST_READINGS["training"], LEAST_READINGS["validation"]]
    sparse = [p for p in points if (np.histogram(p.column.values.index, edges)[0] < least).any()]
    if len(sparse) < len(points):
        for point in sparse:
            point.leave_out("too few readings in the training or validation period")


def _leave_out_patchy_loads(proposals: Sequence[Proposal]) -> None:
    if not (points := with_role(proposals, "points")):
        return
    for load in with_role(proposals, "downstream_level", "temperatures", "rainfall"):
        try:
            found = load_of(load.column.name, load.column.values, load.role == "rainfall")
            found.stretch(*_span(points), max_gap=None)
        except LongGap as error:
            load.leave_out(error.gap)


def _span(points: Sequence[Proposal]) -> tuple[int, int]:
    days = np.concatenate([point.column.values.index for point in points])
    return int(days.min()), int(days.max())
