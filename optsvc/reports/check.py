"""The report of `optsvc check`: each point's status first, then the evidence."""

from pathlib import Path

import pandas as pd
from rich.cells import cell_len, set_cell_size

from objectives.monitoring import Check
from objectives.monitoring.alerts import (
    ALERT,
    DRIFT_LIMIT,
    NORMAL,
    OFFSET_DAYS,
    OUTSIDE,
    RISE_WEIGHT,
    UNPRECEDENTED,
)
from objectives.monitoring.findings import NO_READINGS
from objectives.monitoring.trends import trends
from objectives.reading.notes import counted
from optsvc.reports.check_plots import component_plot, point_plot
from optsvc.reports.page import Page, Section
from optsvc.reports.tables import Table
from optsvc.reports.wording import listed

MOST_DRAWN = 8
"""Points that are not normal are drawn even beyond this."""
LIMITS = (
    "This report supports an engineer's judgement and does not replace it. An alert says that "
    "readings depart from a statistical model, and the cause may lie in the dam, the instrument, "
    "the recorded loads or the model. The lack of an alert does not show that the dam is safe."
)


def headline(check: Check) -> str:
    def points(status: str) -> list[str]:
        return [finding.point for finding in check.findings if finding.status == status]

    first, last = f"{check.first_day:%Y-%m-%d}", f"{check.last_day:%Y-%m-%d}"
    if check.readings.empty:
        return f"Cannot tell: there are no readings from {first} to {last}."
    until = f"{check.readings['date'].iloc[-1]:%Y-%m-%d}" if check.readings_have_stopped else last
    checked = f"{counted(len(check.readings), 'reading')} from {first} to {until}"
    doubtful = [finding.point for finding in check.findings if finding.doubtful]
    if check.alert:
        text = f"Alert at {_named(points(ALERT))}, in {checked}."
    elif doubtful:
        text = f"Cannot tell for {_named(doubtful)}, in {checked}."
    elif check.nothing_judged:
        text = f"Cannot tell: the loads are unprecedented for all of {checked}."
    else:
        text = f"No alert in {checked}."
    if check.readings_have_stopped:
        since = f"Cannot tell after {until}: the files run to {last} with no later reading."
        return f"{text} {since}" if check.alert else f"{since} {text}"
    unread = points(NO_READINGS)
    return f"{text} Readings are missing for {_named(unread)}." if unread else text


def summary(check: Check) -> str:
    """For a terminal, where a Chinese character is two cells wide."""
    width = max(cell_len(finding.point) for finding in check.findings)
    lines = [
        f"{set_cell_size(finding.point, width)}  {finding.status:13}  {finding.text}"
        for finding in check.findings
    ]
    return "\n".join([headline(check), *lines])


def write_check_report(folder: Path, check: Check, command: str) -> Path:
    model, unit = check.model, check.record.unit
    found = trends(check.days, model.last_fitted_day)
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
        conclusion=[headline(check)],
        sections=[
            Section("Status of each point", [_status_table(check), *check.notes]),
            Section("Readings", [*plots, *([left_out] if undrawn else [])]),
            Section("Trends", [_trend_table(found, unit)]),
            Section("Water, temperature and time", [component_plot(check, drawn[:MOST_DRAWN])]),
            Section("How to read this", [*_method(check), LIMITS]),
        ],
        command=command,
        warning=check.alert or check.undecided,
        record=check.record,
        settings={"Model": f"{model.name}, fitted to {model.last_fitted_day:%Y-%m-%d}"},
    ).write(folder)


def _named(points: list[str]) -> str:
    return listed(points) if len(points) <= 5 else counted(len(points), "point")


def _status_table(check: Check) -> Table:
    rows = []
    for finding in check.findings:
        status = check.readings.loc[check.readings["point"] == finding.point, "status"]
        counts = [status.eq(each).sum() for each in (OUTSIDE, ALERT, UNPRECEDENTED)]
        rows.append((finding.point, finding.status, finding.text, len(status), *counts))
    columns = ["Point", "Status", "Finding", "Readings", "Outside", "Alert", "Unprecedented"]
    caption = (
        "The gravest first. An alert anywhere in the period counts; otherwise the last reading."
    )
    return Table("status", caption, pd.DataFrame(rows, columns=columns))


def _trend_table(found: pd.DataFrame, unit: str) -> Table:
    measured, modelled = f"Trend ({unit}/year)", f"In the model ({unit}/year)"
    headings = {"start": "From", "end": "To", "trend": measured, "modelled": modelled}
    frame = found[list(headings)].rename(columns=headings).reset_index(names="Point")
    caption = (
        "Median (Theil–Sen) slope of the load-corrected readings, beside the slope that the model "
        "expects. A trend that the model has learnt raises no alert, so judge both. A dash: "
        "too few readings."
    )
    return Table("trends", caption, frame, dict.fromkeys([measured, modelled], "+.2f"))


def _method(check: Check) -> list[str]:
    model = check.model
    return [
        f"The model ({model.name}) is fitted on readings up to {model.last_fitted_day:%Y-%m-%d} "
        "and predicts here from the loads alone, so that it cannot follow a drift. Its band is "
        f"meant to hold {check.level * 100:g}% of readings. It comes from the errors over "
        f"{counted(len(model.bands.scale), 'day')} left out of an earlier fit.",
        f"Outside: a reading beyond the band. Alert: {check.run} or more of them in a row, or a "
        f"drift: the mean deviation over {OFFSET_DAYS} days, plus {RISE_WEIGHT:.0%} of its rise "
        f"over two years, passes {DRIFT_LIMIT:.0%} of the band's half-width. Unprecedented: read "
        "under loads beyond those that the model is fitted on. Such a reading neither starts an "
        "alert nor clears one.",
    ]
