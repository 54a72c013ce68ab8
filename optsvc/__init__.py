"""Hyperparameter optimization on Optuna, for dam deformation models and any function of a trial.

The names below are imported on first use, so that the command line starts at once.
"""

import warnings
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from objectives.errors import InputError
    from optsvc.api.comparing import compare
    from optsvc.api.declaring import declare
    from optsvc.api.evaluating import evaluate
    from optsvc.api.launching import launch
    from optsvc.api.saved_models import load_model
    from optsvc.api.service_status import status
    from optsvc.api.stored_studies import delete, export, logs
    from optsvc.api.training import keep_artifact, resumable
    from optsvc.api.tuning import report, tune
    from optsvc.display.reporters import LogReporter
    from optsvc.events import Reporter

__all__ = [
    "InputError",
    "LogReporter",
    "Reporter",
    "compare",
    "declare",
    "delete",
    "evaluate",
    "export",
    "keep_artifact",
    "launch",
    "load_model",
    "logs",
    "report",
    "resumable",
    "status",
    "tune",
]

# A submodule with one of these names would take its place when it is imported.
_HOMES = {
    "InputError": "objectives.errors",
    "LogReporter": "optsvc.display.reporters",
    "Reporter": "optsvc.events",
    "compare": "optsvc.api.comparing",
    "declare": "optsvc.api.declaring",
    "delete": "optsvc.api.stored_studies",
    "evaluate": "optsvc.api.evaluating",
    "export": "optsvc.api.stored_studies",
    "keep_artifact": "optsvc.api.training",
    "launch": "optsvc.api.launching",
    "load_model": "optsvc.api.saved_models",
    "logs": "optsvc.api.stored_studies",
    "report": "optsvc.api.tuning",
    "resumable": "optsvc.api.training",
    "status": "optsvc.api.service_status",
    "tune": "optsvc.api.tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'optsvc' has no attribute '{name}'")
    from optsvc.shadowing import refuse_shadowing

    refuse_shadowing()
    with warnings.catch_warnings():
        # Optuna imports tqdm, which asks every notebook for widgets that our bar does not need.
        warnings.filterwarnings("ignore", "IProgress not found")
        return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
