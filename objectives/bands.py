"""Prediction bands, the same for every model."""

import numpy as np

from objectives.models.base import Model
from objectives.record import Record


def errors_by_lead(model: Model, record: Record, period: range) -> np.ndarray:
    """[day, lead, point]: each reading of a period that the model was not fitted on, minus its
    prediction from every origin that reaches it. NaN where there is none."""
    horizon = model.setup.horizon
    predicted = model.predict(record, np.array(period))
    errors = np.full(predicted.shape, np.nan)
    for lead in range(min(horizon, len(period))):
        errors[lead:, lead] = record.readings[period[lead:]] - predicted[: len(period) - lead, lead]
    return errors


def half_widths(errors: np.ndarray, level: float = 0.95) -> np.ndarray:
    """[lead, point]."""
    return np.nan_to_num(np.nanquantile(np.abs(errors), level, axis=0))
