"""What a user's function has returned, as one number for each objective."""

import math
from typing import Any

from objectives.errors import InputError
from optsvc.config.specification import StudySpec


def values_of(returned: Any, spec: StudySpec) -> list[float]:
    """An `InputError` fails the trial, and says what was wrong."""
    labels = spec.objective_labels
    is_row = isinstance(returned, list | tuple) or getattr(returned, "ndim", None) == 1
    values = list(returned) if is_row else [returned]
    if len(values) != len(labels):
        wanted = f"{len(labels)} numbers" if spec.has_several_objectives else "one number"
        raise InputError(
            f"the objective returned {returned!r:.100}, but 'direction' asks for {wanted}"
        )
    for label, value in zip(labels, values, strict=True):
        if not hasattr(value, "__float__") or math.isnan(float(value)):
            which = f" for '{label}'" if spec.has_several_objectives else ""
            raise InputError(f"the objective returned {value!r}{which}, not a number")
    return list(map(float, values))
