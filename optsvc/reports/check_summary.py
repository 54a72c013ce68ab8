"""A check in words: the headline, and what a terminal shows."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from objectives.monitoring import Check
from objectives.monitoring.alerts import ALARM, ALERT, NO_MODEL, WARNING
from objectives.monitoring.checking import UNJUDGED
from objectives.monitoring.company import ALONE, CANNOT_TELL, PERHAPS, Company
from objectives.monitoring.findings import NO_READINGS, RETIRED, UNREADABLE, Finding
from objectives.reading.notes import counted, listing
from optsvc.reports.wording import listed

FEW_POINTS = 8
"""A terminal has room for all that is found of so many."""
MOST_LINES, MOST_NAMES = 12, 24
"""Of the points in alert, and again of the doubtful ones; and of one status in one line."""
NOT_DUE = "not yet due"


def headline(check: Check) -> str:
    first, last = f"{check.first_day:%Y-%m-%d}", f"{check.last_day:%Y-%m-%d}"
    findings, readings = check.findings, check.readings
    unreadable = [f"Cannot read {_named([*check.unreadable])}."] if check.unreadable else []
    if readings.empty:
        return " ".join(
            [f"Cannot tell: there are no readings from {first} to {last}.", *unreadable]
        )
    until = f"{readings['date'].iloc[-1]:%Y-%m-%d}" if check.readings_have_stopped else last
    checked = f"{counted(len(readings), 'reading')} from {first} to {until}"
    sentences = []
    if check.alert:
        tiers = {tier: [f.point for f in findings if f.tier == tier] for tier in (ALARM, WARNING)}
        at = " and at ".join(f"{_named(at)} ({tier})" for tier, at in tiers.items() if at)
        sentences.append(f"Alert at {at}: {readings['status'].eq(ALERT).sum():,} of {checked}.")
    sentences += unreadable
    if check.readings_have_stopped:
        sentences.append(f"Cannot tell after {until}: the files run to {last} with no reading.")
    elif doubtful := [f.point for f in findings if f.doubtful and f.status != UNREADABLE]:
        sentences.append(f"Cannot tell for {_named(doubtful)}.")
    if not check.alert:
        judged = (~readings["status"].isin(UNJUDGED)).sum()
        share = f"the {judged:,} judged of " if judged < len(readings) else ""
        sentences.append(f"No alert in {share}{checked}." if judged else f"Unjudged: {checked}.")
    calm = [finding for finding in findings if not finding.needs_attention]
    trends = dict(zip(check.record.roles.points, check.bands.trends, strict=True))
    remarks = {
        "Retired, but read": [
            f.point for f in findings if f.status != RETIRED and check.is_retired(f.point)
        ]
    }
    if len(findings) <= FEW_POINTS:  # Otherwise the counts tell of these.
        remarks |= {
            "Not yet due": [f.point for f in calm if f.status == NO_READINGS],
            "Without a model": [f.point for f in calm if f.status == NO_MODEL],
            "Out of service": [f.point for f in calm if f.status == RETIRED],
        }
    remarks["A learnt trend is taken as given"] = [
        f.point for f in calm if f.status != RETIRED and trends.get(f.point)
    ]
    return " ".join(sentences + [f"{text}: {_named(at)}." for text, at in remarks.items() if at])


def label(finding: Finding) -> str:
    return f"{finding.status} ({finding.tier})" if finding.tier else finding.status


def counts(findings: Sequence[Finding]) -> Counter[str]:
    """By status, the gravest first. What needs attention is counted apart from what does not."""
    return Counter(map(_counted_as, findings))


def summary(check: Check) -> str:
    findings = check.findings
    if len(findings) <= FEW_POINTS:
        return "\n".join([headline(check), *_lines(findings, [f.text for f in findings])])
    totals = ", ".join(f"{count} {status}" for status, count in counts(findings).items())
    told = [f for f in findings if f.status == ALERT][:MOST_LINES]
    told += [f for f in findings if f.doubtful][:MOST_LINES]
    gists = list(map(in_short, told))
    untold: dict[str, list[Finding]] = {}
    for finding in findings:
        is_named = finding.needs_attention or finding.status in (NO_MODEL, RETIRED)
        if is_named and finding not in told:
            untold.setdefault(_counted_as(finding), []).append(finding)
    rest = (f"Also {what}: {_with_reasons(check, at)}." for what, at in untold.items())
    lines = [headline(check), f"{len(findings)} points: {totals}.", *_lines(told, gists), *rest]
    return "\n".join(lines)


def in_short(finding: Finding) -> str:
    return finding.gist + (f"; {_with_whom(finding.company)}" if finding.company else "")


def _with_whom(company: Company) -> str:
    if company.verdict == CANNOT_TELL:
        return "cannot tell whether others moved"
    if company.verdict == ALONE:
        return f"alone ({counted(company.read, 'other')} read)"
    return f"{'perhaps ' * (company.verdict == PERHAPS)}with {listing(company.moved, 4, ', ')}"


def _counted_as(finding: Finding) -> str:
    if finding.status == ALERT:
        return f"{finding.tier} that is over" if finding.is_over else finding.tier
    if finding.doubtful:
        return {NO_READINGS: "overdue", NO_MODEL: "left out but read"}.get(
            finding.status, finding.status
        )
    return {NO_READINGS: NOT_DUE, NO_MODEL: "left out"}.get(finding.status, finding.status)


def _with_reasons(check: Check, findings: Sequence[Finding]) -> str:
    """The reasons are those for having no model."""
    alike: dict[str, list[str]] = {}
    for finding in findings:
        reason = check.model.left_out.get(finding.point) if finding.status == NO_MODEL else None
        alike.setdefault(f" ({reason})" if reason else "", []).append(finding.point)
    named = (listing(points, MOST_NAMES, ", ") + reason for reason, points in alike.items())
    return listing(named, MOST_NAMES)


def _lines(findings: Sequence[Finding], texts: Sequence[str]) -> Iterator[str]:
    """A Chinese character is two cells wide."""
    width = max((cell_len(finding.point) for finding in findings), default=0)
    for finding, text in zip(findings, texts, strict=True):
        yield f"{set_cell_size(finding.point, width)}  {label(finding):15}  {text}"


def _named(points: list[str]) -> str:
    return listed(points) if len(points) <= 5 else counted(len(points), "point")
