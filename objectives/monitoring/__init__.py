"""Using a saved model: forecasts, checks of new readings, and refits."""

from objectives.forecasting.forecaster import Forecaster
from objectives.monitoring.checking import Check, check
from objectives.monitoring.prediction import predict
from objectives.monitoring.refitting import refit

__all__ = ["Check", "Forecaster", "check", "predict", "refit"]
