"""The report of `optsvc check`: what needs attention first, then all points, then the evidence."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd
from jinja2.environment import TemplateModule

from objectives.monitoring import Check
from objectives.monitoring.alerts import (
    ALARM_WIDTHS,
    ALERT,
    DRIFT_LIMIT,
    OFFSET_DAYS,
    OUTSIDE,
    RISE_WEIGHT,
    RUN_DAYS,
    RUN_READINGS,
    RUN_WIDTHS,
    UNPRECEDENTED,
    WARNING_WIDTHS,
)
from objectives.monitoring.findings import Finding
from objectives.monitoring.trends import trends
from objectives.reading.notes import counted
from objectives.record import Record
from optsvc.reports import check_strips
from optsvc.reports.band_tables import band_table, fault_lines
from optsvc.reports.check_overview import overview_plot
from optsvc.reports.check_plots import EARLIER, MARKS, component_plot, marked_status, point_plot
from optsvc.reports.check_summary import FEW_POINTS, counts, headline, in_short, label
from optsvc.reports.page import Page, Section, templates
from optsvc.reports.tables import ReportTable
from optsvc.reports.wording import with_unit_column

ALL_DRAWN, MOST_DRAWN = 4, 3
"""Each full figure takes a second. A dam of so many points has one for each, and a larger dam for
so many of those that need attention."""
MOST_OPEN = 25
LIMITS = (
    "This report supports an engineer's judgement and does not replace it. An alert says that "
    "readings depart from a statistical model, and the cause may lie in the dam, the instrument, "
    "the recorded loads or the model. The lack of an alert does not show that the dam is safe."
)


def write_check_report(
    folder: Path, check: Check, command: str, plotted: Collection[str] = ()
) -> Path:
    """`plotted` are points to draw in full, whatever their status."""
    model, findings, strips = check.model, check.findings, check_strips.Strips(check)
    found = trends(check.days, model.last_fitted_day)
    urgent = [finding for finding in findings if finding.needs_attention]
    calm = [finding for finding in findings if not finding.needs_attention]
    calm.sort(key=lambda finding: finding.status != OUTSIDE)
    shown = {EARLIER, *marked_status(check.readings)}
    key = {name: mark for name, mark in MARKS.items() if name in shown}
    is_small, is_long = len(check.record.roles.points) <= ALL_DRAWN, len(findings) > FEW_POINTS
    drawn = _drawn(check, findings if is_small else urgent, is_small, plotted)
    how_to_draw = "For these figures of any other point, check again with --plot POINT."
    _status_table(check).save(folder / "tables")
    return Page(
        "Check of new readings",
        conclusion=[headline(check)],
        key_figures={name: str(count) for name, count in counts(findings).items() if is_long},
        sections=[
            Section(
                "What needs attention",
                [*_attention_table(urgent), *_points(urgent, strips, urgent[:MOST_OPEN], key)],
            ),
            Section("All instruments over time", [] if is_small else [overview_plot(check)]),
            Section(
                "The other points" if urgent else "The points",
                _points(calm, strips, [], {} if urgent else key),
            ),
            Section("Notes on the files", check.notes),
            Section(
                "In detail",
                [
                    *(point_plot(check, point, found.loc[point]) for point in drawn),
                    *([component_plot(check, drawn[:FEW_POINTS])] if drawn else []),
                    *([] if is_small else [how_to_draw]),
                ],
            ),
            Section("Trends", [_trend_table(found, check.record)], folded=is_long),
            Section(
                "Bands, and the faults of the fitted history",
                [band_table(check.bands), *fault_lines(model)],
                folded=is_long,
            ),
            Section("How to read this", [*_method(check), LIMITS]),
        ],
        command=command,
        warning=check.alert or check.undecided,
        record=check.whole,
        settings={"Model": f"{model.name}, fitted to {model.last_fitted_day:%Y-%m-%d}"},
    ).write(folder)


def _drawn(
    check: Check, findings: Sequence[Finding], is_small: bool, plotted: Collection[str]
) -> list[str]:
    """In a larger dam, a point without new readings has nothing to show."""
    modelled, read = check.record.roles.points, set(check.readings["point"])
    points = [f.point for f in findings if f.point in modelled and (is_small or f.point in read)]
    return list(dict.fromkeys([*plotted, *(points if is_small else points[:MOST_DRAWN])]))


def _points(
    findings: Sequence[Finding],
    strips: check_strips.Strips,
    opened: Collection[Finding],
    key: Mapping[str, object],
) -> list[TemplateModule]:
    variables = {
        "points": [(each, label(each), strips.of(each)) for each in findings],
        "is_open": opened.__contains__,
        "marks": key,
        "width": check_strips.WIDTH,
        "height": check_strips.HEIGHT,
    }
    return [templates.get_template("points.html").make_module(variables)] if findings else []


def _attention_table(findings: Sequence[Finding]) -> list[ReportTable]:
    rows = [(finding.point, label(finding), in_short(finding)) for finding in findings]
    frame = pd.DataFrame(rows, columns=["Point", "Status", "In short"])
    caption = "The gravest first. tables/status.csv has all points."
    return [ReportTable("attention", caption, frame)] if rows else []


def _status_table(check: Check) -> ReportTable:
    statuses, rows = check.readings.groupby("point")["status"].value_counts().to_dict(), []
    totals = check.readings["point"].value_counts()
    for finding in check.findings:
        point, company = finding.point, finding.company
        row = {"Point": point, "Status": label(finding), "Finding": finding.text}
        row |= {"Readings": totals.get(point, 0)}
        row |= {
            s.capitalize(): statuses.get((point, s), 0) for s in (OUTSIDE, ALERT, UNPRECEDENTED)
        }
        rows.append(
            row
            | {
                "Needs attention": finding.needs_attention,
                "Since": finding.since and f"{finding.since:%Y-%m-%d}",
                "Others": company and company.verdict,
                "Moved with": company and "; ".join(company.moved),
                "Others read": company and company.read,
            }
        )
    caption = (
        "The gravest first. An alert anywhere in the period counts; otherwise the last reading."
    )
    return ReportTable("status", caption, pd.DataFrame(rows).astype({"Others read": "Int64"}))


def _trend_table(found: pd.DataFrame, record: Record) -> ReportTable:
    unit = f"{record.shared_unit}/year" if record.shared_unit else "a year"
    measured, modelled = f"Trend ({unit})", f"In the model ({unit})"
    headings = {"start": "From", "end": "To", "trend": measured, "modelled": modelled}
    frame = found[list(headings)].rename(columns=headings).reset_index(names="Point")
    caption = (
        "Median (Theil–Sen) slope of the load-corrected readings, beside the slope that the model "
        "expects. A trend that the model has learnt raises no alert, so judge both. A dash: "
        "too few readings."
    )
    return ReportTable(
        "trends",
        caption,
        with_unit_column(frame, record),
        dict.fromkeys([measured, modelled], "+.2f"),
    )


def _method(check: Check) -> list[str]:
    model = check.model
    run = f"{check.run or RUN_READINGS} or more readings in a row beyond the band"
    if not check.run:
        run += f", on one side, over {RUN_DAYS} days and {RUN_WIDTHS:g} half-widths out on average"
    return [
        f"The model ({model.name}) is fitted on readings up to {model.last_fitted_day:%Y-%m-%d} "
        "and predicts here from the loads alone, so that it cannot follow a drift. Its band is "
        f"meant to hold {check.level * 100:g}% of readings. It comes from the errors over "
        f"{counted(len(model.bands.scale), 'day')} left out of an earlier fit.",
        "A second view predicts each reading from the loads and the recent readings. It follows a "
        "drift, and shows a jump even where the first band is wide.",
        f"Alert at once: a reading, or a logger's value within a day, more than {WARNING_WIDTHS:g} "
        f"half-widths of a 95% band from either view. Beyond {ALARM_WIDTHS:g} it is an alarm; "
        f"every other alert is a warning. Alert in time: {run}; or a drift, where the mean "
        f"deviation over {OFFSET_DAYS} days, plus {RISE_WEIGHT:.0%} of its rise over two years, "
        f"passes {DRIFT_LIMIT:.0%} of the band's half-width.",
        "A point's fixed limits and rates of change raise their tier whatever the model says, and "
        "under any loads.",
        "Another point has moved too if its deviation changed in the same days by more than chance "
        "explains among so many points. Several together suggest the dam, or something that they "
        "share, such as a logger or a wrong load. One alone suggests its instrument or a cause "
        "close by, and is no less an alert for that.",
        "Outside: beyond the band, and no alert. Unprecedented: read under loads beyond those that "
        "the model is fitted on. Such a reading starts an alert only if no loads could explain it, "
        "and clears none.",
    ]
