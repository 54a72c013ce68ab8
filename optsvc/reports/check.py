"""The report of `optsvc check`: each point's status first, then the evidence."""

from pathlib import Path

import pandas as pd
from rich.cells import cell_len, set_cell_size

from objectives.monitoring import Check
from objectives.monitoring.alerts import (
    ALARM,
    ALARM_WIDTHS,
    ALERT,
    DRIFT_LIMIT,
    NEW_ZERO,
    NO_LOADS,
    NORMAL,
    OFFSET_DAYS,
    OUTSIDE,
    RISE_WEIGHT,
    RUN_DAYS,
    RUN_READINGS,
    RUN_WIDTHS,
    UNPRECEDENTED,
    WARNING,
    WARNING_WIDTHS,
)
from objectives.monitoring.findings import NO_READINGS, RETIRED, Finding
from objectives.monitoring.trends import trends
from objectives.reading.notes import counted
from objectives.record import Record
from optsvc.reports.band_tables import band_table, fault_lines
from optsvc.reports.check_plots import component_plot, point_plot
from optsvc.reports.page import Page, Section
from optsvc.reports.tables import ReportTable
from optsvc.reports.wording import listed, with_unit_column

MOST_TOLD = 6
"""Points whose findings stand in the headline's box."""
MOST_DRAWN = 8
"""Points that are not normal are drawn even beyond this."""
LIMITS = (
    "This report supports an engineer's judgement and does not replace it. An alert says that "
    "readings depart from a statistical model, and the cause may lie in the dam, the instrument, "
    "the recorded loads or the model. The lack of an alert does not show that the dam is safe."
)


def headline(check: Check) -> str:
    first, last = f"{check.first_day:%Y-%m-%d}", f"{check.last_day:%Y-%m-%d}"
    findings, readings = check.findings, check.readings
    if readings.empty:
        return f"Cannot tell: there are no readings from {first} to {last}."
    until = f"{readings['date'].iloc[-1]:%Y-%m-%d}" if check.readings_have_stopped else last
    checked = f"{counted(len(readings), 'reading')} from {first} to {until}"
    sentences = []
    if check.alert:
        tiers = {tier: [f.point for f in findings if f.tier == tier] for tier in (ALARM, WARNING)}
        at = " and at ".join(f"{_named(at)} ({tier})" for tier, at in tiers.items() if at)
        sentences.append(f"Alert at {at}: {readings['status'].eq(ALERT).sum():,} of {checked}.")
    if check.readings_have_stopped:
        sentences.append(f"Cannot tell after {until}: the files run to {last} with no reading.")
    elif doubtful := [finding.point for finding in findings if finding.doubtful]:
        sentences.append(f"Cannot tell for {_named(doubtful)}.")
    if not check.alert:
        judged = (~readings["status"].isin([UNPRECEDENTED, NO_LOADS, NEW_ZERO])).sum()
        share = f"the {judged:,} judged of " if judged < len(readings) else ""
        sentences.append(f"No alert in {share}{checked}." if judged else f"Unjudged: {checked}.")
    calm = [finding for finding in findings if not _needs_attention(finding)]
    trends = dict(zip(check.record.roles.points, check.bands.trends, strict=True))
    remarks = {
        "Not yet due": [f.point for f in calm if f.status == NO_READINGS],
        "Out of service": [f.point for f in calm if f.status == RETIRED],
        "A learnt trend is taken as given": [f.point for f in calm if trends[f.point]],
    }
    return " ".join(sentences + [f"{text}: {_named(at)}." for text, at in remarks.items() if at])


def summary(check: Check) -> str:
    """For a terminal, where a Chinese character is two cells wide."""
    width = max(cell_len(finding.point) for finding in check.findings)
    lines = [
        f"{set_cell_size(finding.point, width)}  {_label(finding):15}  {finding.text}"
        for finding in check.findings
    ]
    return "\n".join([headline(check), *lines])


def write_check_report(folder: Path, check: Check, command: str) -> Path:
    model = check.model
    found = trends(check.days, model.last_fitted_day)
    urgent = list(filter(_needs_attention, check.findings))
    untold = len(urgent) - MOST_TOLD
    drawn = [
        finding.point
        for place, finding in enumerate(check.findings)
        if place < MOST_DRAWN or finding.status != NORMAL
    ]
    undrawn = len(check.findings) - len(drawn)
    left_out = f"{counted(undrawn, 'further normal point')}: see readings.csv and components.csv."
    plots = [point_plot(check, point, found.loc[point]) for point in drawn]
    return Page(
        "Check of new readings",
        conclusion=[
            headline(check),
            *(f"{finding.point}: {finding.text}" for finding in urgent[:MOST_TOLD]),
            *([f"The table tells of the other {untold}."] if untold > 0 else []),
        ],
        sections=[
            Section("Status of each point", [_status_table(check), *check.notes]),
            Section("Readings", [*plots, *([left_out] if undrawn else [])]),
            Section("Trends", [_trend_table(found, check.record)]),
            Section(
                "Bands, and the faults of the fitted history",
                [band_table(check.bands), *fault_lines(model)],
            ),
            Section("Water, temperature and time", [component_plot(check, drawn[:MOST_DRAWN])]),
            Section("How to read this", [*_method(check), LIMITS]),
        ],
        command=command,
        warning=check.alert or check.undecided,
        record=check.record,
        settings={"Model": f"{model.name}, fitted to {model.last_fitted_day:%Y-%m-%d}"},
    ).write(folder)


def _needs_attention(finding: Finding) -> bool:
    return finding.status == ALERT or finding.doubtful


def _label(finding: Finding) -> str:
    return f"{finding.status} ({finding.tier})" if finding.tier else finding.status


def _named(points: list[str]) -> str:
    return listed(points) if len(points) <= 5 else counted(len(points), "point")


def _status_table(check: Check) -> ReportTable:
    rows = []
    for finding in check.findings:
        status = check.readings.loc[check.readings["point"] == finding.point, "status"]
        counts = [status.eq(each).sum() for each in (OUTSIDE, ALERT, UNPRECEDENTED)]
        rows.append((finding.point, _label(finding), finding.text, len(status), *counts))
    columns = ["Point", "Status", "Finding", "Readings", "Outside", "Alert", "Unprecedented"]
    caption = (
        "The gravest first. An alert anywhere in the period counts; otherwise the last reading."
    )
    return ReportTable("status", caption, pd.DataFrame(rows, columns=columns))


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
        "Outside: beyond the band, and no alert. Unprecedented: read under loads beyond those that "
        "the model is fitted on. Such a reading starts an alert only if no loads could explain it, "
        "and clears none.",
    ]
