"""What `tune` and `refit` say of a model's history and of the check that it allows."""

from collections.abc import Iterable
from itertools import compress

import pandas as pd

from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring.alerts import WARNING_WIDTHS
from objectives.monitoring.check_bands import CheckBands
from objectives.monitoring.new_data import screened
from objectives.reading.notes import listing
from objectives.screening.naming import amount, describe
from optsvc.reports.tables import ReportTable

MOST_LISTED = 20
"""Points in a terminal's table, or in a sentence."""
BANDS_CAPTION = (
    f"Half-widths of the 95% bands of optsvc check. A reading {WARNING_WIDTHS:g} half-widths from "
    "either is an alert at once. The trend is what the model takes as given."
)


def named_points(points: Iterable[str]) -> str:
    return listing(points, MOST_LISTED, ", ")


def bands_of(model: Forecaster) -> CheckBands | None:
    """As `check` will have them. None if the model cannot be checked."""
    return CheckBands(screened(model, lambda _: None)) if model.load_bands else None


def fault_lines(model: Forecaster) -> list[str]:
    """One for each point that has faults."""
    named: dict[str, list[str]] = {}
    for fault in model.faults or ():
        named.setdefault(fault.point, []).append(describe(fault, model.faults or (), model.record))
    return [f"{point}: {listing(faults)}." for point, faults in named.items()]


def fault_summary(model: Forecaster) -> list[str]:
    """For a terminal: of many faults, only the kinds and where they are."""
    faults = model.faults or ()
    if len(faults) <= 2 * MOST_LISTED and len({fault.point for fault in faults}) <= MOST_LISTED:
        return fault_lines(model)
    kinds = dict.fromkeys(fault.kind for fault in faults)
    points = {kind: [fault.point for fault in faults if fault.kind == kind] for kind in kinds}
    return [f"{kind.capitalize()} ({len(at)}): {named_points(at)}." for kind, at in points.items()]


def fault_table(model: Forecaster) -> ReportTable:
    rows = [
        (
            f.point,
            f.declared.kind if f.declared else f.kind,
            str(f.first),
            str(f.last),
            f.size,
            model.record.unit_of(f.point),
        )
        for f in model.faults or ()
    ]
    frame = pd.DataFrame(rows, columns=["Point", "Kind", "From", "To", "Size", "Unit"])
    caption = (
        "Found in the training and validation periods. Spikes and excursions are left out; steps "
        "and creep are taken off before the fit and added to its predictions. The size of creep is "
        "the change of its rate, a year. Each may be the instrument's doing or the dam's."
    )
    return ReportTable("faults", caption, frame, {"Size": "+.3g"})


def band_table(bands: CheckBands, old: CheckBands | None = None) -> ReportTable:
    """With `old`, each band stands beside the one that it replaces."""
    record = bands.model.record
    points = record.roles.points
    units = [record.unit_of(point) for point in points]
    shown = {"Old band": old, "New band": bands} if old else {"Band": bands}
    widths = {
        f"{name} from loads": _by_point(each, each.from_loads()) for name, each in shown.items()
    }
    widths |= {
        f"{name} for jumps": _by_point(each, each.from_recent) for name, each in shown.items()
    }
    columns = {"Point": list(points)}
    for heading, values in widths.items():
        columns[heading] = [
            amount(values[point], unit, "±") if point in values else "–"
            for point, unit in zip(points, units, strict=True)
        ]
    columns["Trend a year"] = [
        amount(trend, unit) if trend else "–"
        for trend, unit in zip(bands.trends, units, strict=True)
    ]
    return ReportTable("check-bands", BANDS_CAPTION, pd.DataFrame(columns))


def _by_point(bands: CheckBands, values: Iterable[float]) -> dict[str, float]:
    return dict(zip(bands.model.record.roles.points, values, strict=True))


def band_warnings(bands: CheckBands) -> list[str]:
    """Each names the points that a check of this model cannot watch in full."""
    points = bands.model.record.roles.points
    wide = list(compress(points, bands.too_wide))
    creeping = [point for point in points if bands.new_creep(point)]
    warnings = {
        "Bands too wide to show anything, so a check cannot tell": wide,
        "Band from the loads too wide for a drift, so a check sees only jumps": list(
            compress(points, bands.hides_drift)
        ),
        "Creep that a check reports until refit --accept-alerts": creeping,
    }
    return [f"{text}: {named_points(named)}." for text, named in warnings.items() if named]
