"""A sample of a plug-in's predictions, which its folder keeps.

A folder holds no code. The sample shows whether the class that opens it is the one that saved it.
"""

import numpy as np

from objectives.errors import InputError
from objectives.features.factors import spread
from objectives.model import Model, State
from objectives.record import Record

SAMPLE_DAYS = 90
TOLERANCE = 0.01
"""In standard deviations of a point's readings. Another processor rounds differently."""
LONGEST_CAUSE = 200
NUMERIC_KINDS = "biuf"


def take_sample(name: str, fitted: Model, fresh: Model, record: Record) -> np.ndarray:
    """Refuses a model whose state does not bring `fresh`, an unfitted twin, to predict the same."""
    state = {key: np.array(value) for key, value in fitted.state().items()}
    for key, array in state.items():
        if array.dtype.kind not in NUMERIC_KINDS:
            raise InputError(
                f"{name} cannot be saved: '{key}' in its state() is not an array of numbers. "
                "For a fitted scikit-learn regressor, subclass objectives.models.SklearnModel."
            )
    sample = _sample(fitted, record)
    if cause := _restore(fresh, state, record, sample):
        raise InputError(
            f"{name} cannot be saved, as it would not predict the same on reopening ({cause}). "
            "state() must hold all that was learnt, and self.setup.seed must seed all that is "
            "random."
        )
    return sample


def restore_as_sampled(
    name: str, model: Model, state: State, record: Record, sample: np.ndarray
) -> None:
    if cause := _restore(model, state, record, sample):
        raise InputError(
            f"{name} does not predict as it did when it was saved ({cause}). Its class or a "
            "library that it uses has changed. Put them back as they were, or tune again."
        )


def _sample(model: Model, record: Record) -> np.ndarray:
    """[day, point] for the record's last days."""
    return model.forecast(record, range(len(record))[-SAMPLE_DAYS:])


def _restore(model: Model, state: State, record: Record, sample: np.ndarray) -> str | None:
    """What went wrong, if anything."""
    try:
        model.restore(state)
        apart = (np.abs(_sample(model, record) - sample) / spread(record.readings)).max()
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())[:LONGEST_CAUSE]
    return f"off by up to {apart:.2g} standard deviations" if apart > TOLERANCE else None
