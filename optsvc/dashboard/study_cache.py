"""Keeps optuna-dashboard's copy of a study true, and cheap to ask for.

It knows a study by an id that SQLite reuses, and would read all its trials again at every poll.
"""

import gzip
import json
import threading
from datetime import datetime
from functools import wraps
from itertools import zip_longest
from typing import Any
from urllib.parse import quote

from bottle import Bottle, request, response
from optuna.trial import FrozenTrial
from optuna_dashboard._importance import param_importance_cache
from optuna_dashboard._inmemory_cache import _CachedExtraStudyProperty

from optsvc.dashboard.routes import STUDY_ROUTE, View, study_of, wrap_route
from optsvc.storage.store import Store


def keep_studies_fresh(app: Bottle, store: Store) -> None:
    """Call it after all else that changes a study's answer."""
    theirs, lock = app._inmemory_cache, threading.Lock()
    uids: dict[int, str | None] = {}
    param_importance_cache.clear()  # it belongs to the process, and not to a database

    def refresh(study_id: int, uid: str | None) -> None:
        summaries = theirs._cached_extra_study_property_cache
        if uids.setdefault(study_id, uid) != uid:
            uids[study_id] = uid
            theirs._trials_cache.pop(study_id, None)
            summaries.pop(study_id, None)
            param_importance_cache.clear()
        if uid:
            known = theirs._trials_cache.get(study_id, [])
            trials = theirs._trials_cache[study_id] = store.stock_trials(study_id, known)
            theirs._trials_last_fetched_at[study_id] = datetime.now()
            # Its summary of the search space is slow, and needs only one trial of each form.
            changed = (new for new, old in zip_longest(trials, known) if new and new is not old)
            summary = summaries.setdefault(study_id, _CachedExtraStudyProperty())
            with theirs._cached_extra_study_property_cache_lock:
                summary._cursor = -1
                summary.update(list({_form(trial): trial for trial in changed}.values()))
                summary._cursor = len(trials)

    def fresh(view: View) -> View:
        @wraps(view)
        def answer(study_id: int) -> Any:
            with lock:
                study = study_of(store, study_id)
                refresh(study_id, study.uid if study else None)
            if study:  # By these an open page learns that its study is gone, and finds the new one.
                response.set_header("X-Study-Identity", study.uid)
                response.set_header("X-Study-Name", quote(study.name))
            return _compressed(view(study_id=study_id))

        return answer

    for rule in STUDY_ROUTE, f"{STUDY_ROUTE}/param_importances":
        wrap_route(app, "GET", rule, fresh)


def _form(trial: FrozenTrial) -> tuple[Any, ...]:
    """The store gives equal distributions as one object."""
    spaces = tuple((name, id(space)) for name, space in trial.distributions.items())
    kinds = tuple((key, type(value)) for key, value in trial.user_attrs.items())
    return trial.state, bool(trial.intermediate_values), spaces, kinds


def _compressed(answer: Any) -> Any:
    if not isinstance(answer, dict) or "gzip" not in request.get_header("Accept-Encoding", ""):
        return answer
    response.set_header("Content-Encoding", "gzip")
    return gzip.compress(json.dumps(answer).encode(), compresslevel=1)
