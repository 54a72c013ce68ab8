"""The constraints of `trial.set_constraint`, which optuna-dashboard does not read."""

from functools import wraps
from typing import Any

from bottle import Bottle
from optuna.storages import BaseStorage
from optuna_dashboard._serializer import serialize_frozen_trial
from optuna_dashboard._storage import get_trials

from optsvc.dashboard.routes import STUDY_ROUTE, View, wrap_route
from samplers.core.ranking import pareto_front


def add_constraints(app: Bottle, storage: BaseStorage) -> None:
    """Without this, a trial that breaks a constraint would be shown as one of the best."""

    def constrain(study: dict[str, Any], study_id: int) -> None:
        trials = get_trials(app._inmemory_cache, storage, study_id)
        constraints = {trial.number: trial.constraints for trial in trials}
        if not any(constraints.values()):
            return
        attributes = storage.get_study_system_attrs(study_id)
        front = pareto_front(trials, study["directions"])
        study["best_trials"] = [serialize_frozen_trial(study_id, t, attributes) for t in front]
        for trial in (*study["trials"], *study["best_trials"]):
            # The page cannot parse an infinity.
            own = constraints.get(trial["number"], {})
            trial["constraints"] = [min(max(excess, -1e308), 1e308) for excess in own.values()]
            if broken := [f"{name} by {excess:.4g}" for name, excess in own.items() if excess > 0]:
                trial["user_attrs"].append({"key": "infeasible", "value": ", ".join(broken)})

    def constrained(view: View) -> View:
        @wraps(view)
        def answer(study_id: int) -> Any:
            study = view(study_id=study_id)
            if isinstance(study, dict) and "directions" in study:
                constrain(study, study_id)
            return study

        return answer

    wrap_route(app, "GET", STUDY_ROUTE, constrained)
