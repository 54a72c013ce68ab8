"""What `tune` and `refit` say of the points that the search's model does not cover."""

from collections.abc import Mapping

import pandas as pd

from objectives.forecasting.assembly import OWN_MODEL
from objectives.forecasting.forecaster import Forecaster
from optsvc.reports.tables import ReportTable

MOST_NAMED = 5


def set_aside_lines(model: Forecaster) -> list[str]:
    """Every such point by name."""
    alike: dict[str, list[str]] = {}
    for point, reason in model.left_out.items():
        alike.setdefault(reason, []).append(point)
    left_out = (
        f"{'each of ' * (len(names) > 1)}{', '.join(names)} {why}" for why, names in alike.items()
    )
    groups = {
        f"Fitted on periods of their own, with untuned {OWN_MODEL}": ", ".join(
            point for point in model.own_periods if point not in model.silent_since
        ),
        "Their later readings depart from the earlier, so a check judges them": ", ".join(
            f"{point} (fitted to {model.record.dates[model.fitted_rows_of(point) - 1]:%Y-%m-%d})"
            for point, period in model.own_periods.items()
            if period.departs
        ),
        "Retired until they are read again": ", ".join(
            f"{point} (last read on {day})" for point, day in model.silent_since.items()
        ),
        "Left out, without a model": "; ".join(left_out),
    }
    return [f"{what}: {named}." for what, named in groups.items() if named]


def set_aside_summary(model: Forecaster) -> list[str]:
    """For a page that has the table too."""
    own, retired, left_out = len(model.own_periods), len(model.silent_since), len(model.left_out)
    if own + retired + left_out <= MOST_NAMED:
        return set_aside_lines(model)
    return [
        f"Of {len(model.whole_record.roles.points)} points, fitted on their own periods: {own}; "
        f"retired: {retired}; left out: {left_out}. They are listed below."
    ]


def set_aside_table(model: Forecaster, reasons: Mapping[str, str]) -> ReportTable | None:
    """`reasons` say why points were not searched."""
    dates, rows = model.record.dates, []
    for point, period in model.own_periods.items():
        first, last = dates[[period.held_out_from, model.fitted_rows_of(point) - 1]]
        what = f"{OWN_MODEL} to {last:%Y-%m-%d}, with bands from {first:%Y-%m-%d} on"
        what += ". Its later readings depart from these" * period.departs
        rows.append((point, what, reasons.get(point, "has too few sound validation readings")))
    rows += [(point, "Left out", reason) for point, reason in model.left_out.items()]
    rows += [(p, "Retired", f"was last read on {day}") for p, day in model.silent_since.items()]
    caption = (
        "A point on its own periods has no test score. One that "
        "is left out is named in each check, and optsvc refit takes it in once it can."
    )
    frame = pd.DataFrame(rows, columns=["Point", "Treatment", "Because it"])
    return ReportTable("set-aside", caption, frame) if rows else None
