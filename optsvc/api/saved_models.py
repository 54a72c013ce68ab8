"""Opening a saved model that needs a user's code."""

from os import PathLike
from pathlib import Path
from typing import Any

from objectives.forecasting.forecaster import Forecaster
from optsvc.config.plugins import LocalCode


def load_model(folder: str | PathLike[str], plugins: Any = ()) -> Forecaster:
    """A saved model, for `predict`, `check` and `refit` of `objectives.monitoring`.

    Args:
        folder: The folder named `model` that `tune` writes.
        plugins: Its models that are not installed: `FILE.py`, `FILE.py:NAME` or classes.
    """
    code = LocalCode.named(plugins)
    return Forecaster.load(Path(folder), {own.label: own.load() for own in code.plugins})
