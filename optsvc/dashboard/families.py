"""A readable table for a study of several model families, each with parameters of its own."""

import warnings
from functools import wraps
from typing import Any

from bottle import Bottle

from optsvc.dashboard.routes import STUDY_ROUTE, View, wrap_route
from samplers.portfolio import FAMILY

_ATTRIBUTE_COLUMNS = ("generation", "group", "seconds", "failure")


def narrow_families(app: Bottle) -> None:
    """Tables and plots get the best family's parameters. A trial's own page still shows all."""
    # The importance of a parameter that one trial had is rough, and Optuna says so at every poll.
    warnings.filterwarnings("ignore", "Some regimes for parameter")

    def narrowed(view: View) -> View:
        @wraps(view)
        def answer(study_id: int) -> Any:
            study = view(study_id=study_id)
            if isinstance(study, dict) and study.get("best_trials"):
                _narrow(study)
            return study

        return answer

    wrap_route(app, "GET", STUDY_ROUTE, narrowed)


def _narrow(study: dict[str, Any]) -> None:
    best = {
        each["name"]: each["param_external_value"] for each in study["best_trials"][0]["params"]
    }
    space = {each["name"]: each for each in study["union_search_space"]}
    if FAMILY not in best or not all("." in name for name in space.keys() - {FAMILY}):
        return
    own = [name for name in space if name.rpartition(".")[0] == best[FAMILY]]
    study["union_search_space"] = [space[name] for name in (FAMILY, *own)]
    study["union_user_attrs"] = [
        each for each in study["union_user_attrs"] if each["key"] in _ATTRIBUTE_COLUMNS
    ]
    for param in (param for trial in study["trials"] for param in trial["params"]):
        if param["distribution"]["type"] == "FloatDistribution":
            param["param_external_value"] = f"{param['param_internal_value']:.4g}"
