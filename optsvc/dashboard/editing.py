"""What `--writable` allows, done through the store. Optuna's own writes would go past the service.

Its rename, for one, copies the trials to a new study and deletes ours.
"""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any

from bottle import Bottle, HTTPResponse, request
from optuna.storages import BaseStorage
from optuna.trial import TrialState
from optuna_dashboard._serializer import serialize_frozen_study
from optuna_dashboard._storage import get_study

from objectives.errors import InputError
from optsvc.dashboard.routes import STUDY_ROUTE, View, study_of, wrap_route
from optsvc.storage.store import Lease, Progress, Store

_TELL_ROUTE = "/api/trials/<trial_id:int>/tell"
_NO_UPLOADS = {"reason": "Only a trial's objective can keep or change its artifacts."}


def add_editing(app: Bottle, store: Store, storage: BaseStorage) -> None:
    def rename(study: Progress) -> HTTPResponse:
        name = _sent().get("study_name")
        store.rename(study, name if isinstance(name, str) else "")
        return HTTPResponse(serialize_frozen_study(get_study(storage, study.study_id)), 201)

    def delete(study: Progress) -> HTTPResponse:
        if any(worker["study"] == study.name for worker in store.live_workers()):
            raise InputError(
                f"'{study.name}' is running. 'optsvc stop' it, and let its trials finish."
            )
        store.delete(study)
        return HTTPResponse(status=204)

    def tell(study: Progress, trial_id: int) -> HTTPResponse:
        """As the trial's first result, so that its worker's is dropped."""
        trial, sent = storage.get_trial(trial_id), _sent()
        if (state := str(sent.get("state")).upper()) == "FAIL":
            trial.user_attrs["failure"] = "failed by hand, in the dashboard"
        elif state == "COMPLETE":
            trial.values = _values(sent.get("values"), len(study.spec.search.directions))
        else:
            raise InputError("the state must be Complete or Fail.")
        trial.state = TrialState[state]
        if not store.finish(Lease(study.uid, trial_id, trial.number, "dashboard"), trial):
            raise InputError(f"trial {trial.number} has ended, or is not one of optsvc's.")
        return HTTPResponse(status=204)

    def if_ours(edit: Callable[..., HTTPResponse]) -> Callable[[View], View]:
        def wrap(theirs: View) -> View:
            @wraps(theirs)
            def answer(**address: int) -> Any:
                trial_ids = [address["trial_id"]] if "trial_id" in address else []
                study_id = store.study_of_trial(*trial_ids) if trial_ids else address["study_id"]
                if not (study := study_of(store, study_id)):
                    return theirs(**address)
                try:
                    return edit(study, *trial_ids)
                except InputError as error:
                    reason = str(error)
                    return HTTPResponse({"reason": reason[0].upper() + reason[1:]}, 400)

            return answer

        return wrap

    wrap_route(app, "POST", f"{STUDY_ROUTE}/rename", if_ours(rename))
    wrap_route(app, "DELETE", STUDY_ROUTE, if_ours(delete))
    wrap_route(app, "POST", _TELL_ROUTE, if_ours(tell))
    for route in app.routes:
        if route.rule.startswith("/api/artifacts/"):
            route.callback = lambda **_address: HTTPResponse(_NO_UPLOADS, 400)


def _sent() -> dict[str, Any]:
    return request.json if isinstance(request.json, dict) else {}


def _values(sent: Any, count: int) -> list[float]:
    given = sent if isinstance(sent, list) else []
    if len(given) != count or not all(type(v) in (int, float) and not math.isnan(v) for v in given):
        raise InputError(f"give a number for each of the study's {count} objectives.")
    return [float(value) for value in given]
