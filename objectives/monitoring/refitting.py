"""The same model and parameters, fitted on newer readings."""

import warnings
from dataclasses import replace

import numpy as np

from objectives.errors import InputError
from objectives.forecaster import Forecaster
from objectives.models import model_class
from objectives.monitoring import new_data
from objectives.monitoring.alerts import ALERT
from objectives.monitoring.checking import Check
from objectives.monitoring.new_data import Day, Notify, Source
from objectives.record import Record
from objectives.task import LEAST_READINGS


def refit(
    model: Forecaster,
    *sources: Source,
    until: Day | None = None,
    accept_alerts: bool = False,
    day_first: bool | None = None,
    notify: Notify = warnings.warn,
) -> Forecaster:
    """A new model. Its bands come from its last days, as many as the validation period had."""
    record = model.record
    if sources:
        update = new_data.lay_over(model, sources, day_first)
        record = update.record
        for note in update.notes:
            notify(note)
    read = record.read_rows
    last = len(record) if until is None else new_data.row_of(record, until)
    stop = int(read[read <= last].max(initial=0)) + 1
    if stop <= model.fitted_rows:
        raise InputError(
            f"the model is fitted on all up to {model.last_fitted_day:%Y-%m-%d}, "
            f"and there is no later reading to fit{' before --until' if until else ''}."
        )
    held_out = range(stop - len(model.bands.scale), stop)
    _require_readings(record, held_out)
    if model.load_bands:
        _mind_alerts(Check(model, record, range(model.fitted_rows, stop)), accept_alerts, notify)
    fresh = model_class(model.name)(model.model.params, model.model.setup)
    return replace(Forecaster.calibrate(model.name, fresh, record, held_out), data=model.data)


def _require_readings(record: Record, held_out: range) -> None:
    least = LEAST_READINGS["validation"]
    counts = (~np.isnan(record.readings[held_out])).sum(axis=0)
    for point, count in zip(record.roles.points, counts, strict=True):
        if count < least:
            raise InputError(
                f"point '{point}' has {count} readings since "
                f"{record.dates[held_out.start]:%Y-%m-%d}, and its bands need {least}. "
                "Give an earlier --until, or tune again without the point."
            )


def _mind_alerts(check: Check, accept: bool, notify: Notify) -> None:
    """A refit teaches the model that whatever it is shown is normal."""
    alerts = check.readings[check.readings["status"] == ALERT]
    latest = check.readings.groupby("point", sort=False).tail(1)
    standing = ", ".join(latest.loc[latest["rule"] != "", "point"])
    if standing and not accept:
        raise InputError(
            f"the last readings of {standing} are in alert, or would be under usual loads, and a "
            "refit would learn them as normal. Stop before them with --until DATE or, once they "
            "are explained, pass --accept-alerts."
        )
    if not alerts.empty:
        points = ", ".join(alerts["point"].unique())
        notify(f"{len(alerts)} readings in alert ({points}) are now fitted as normal.")
