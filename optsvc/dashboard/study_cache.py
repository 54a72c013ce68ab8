"""Keeps optuna-dashboard's copy of a study true, and cheap to ask for.

It knows a study by an id that SQLite reuses, and would read all its trials again at every poll.
"""

import gzip
import json
import threading
from datetime import datetime
from functools import wraps
from typing import Any
from urllib.parse import quote

import optuna
from bottle import Bottle, request, response
from optuna.storages import BaseStorage
from optuna_dashboard._importance import param_importance_cache

from optsvc.dashboard.routes import STUDY_ROUTE, View, study_of, wrap_route
from optsvc.storage.store import Store


def keep_studies_fresh(app: Bottle, store: Store, storage: BaseStorage) -> None:
    """Call it after all else that changes a study's answer."""
    theirs, lock = app._inmemory_cache, threading.Lock()
    readers: dict[int, tuple[str | None, BaseStorage]] = {}
    param_importance_cache.clear()  # it belongs to the process, and not to a database

    def refresh(study_id: int, uid: str | None) -> None:
        with lock:
            if study_id in readers and readers[study_id][0] != uid:
                del readers[study_id]
                theirs.clear()
                param_importance_cache.clear()
            # Optuna's wrapper reads only the trials that are new or unfinished.
            _, reader = readers.setdefault(study_id, (uid, optuna.storages.get_storage(storage)))
            if uid:
                theirs._trials_cache[study_id] = reader.get_all_trials(study_id, deepcopy=False)
                theirs._trials_last_fetched_at[study_id] = datetime.now()

    def fresh(view: View) -> View:
        @wraps(view)
        def answer(study_id: int) -> Any:
            study = study_of(store, study_id)
            refresh(study_id, study.uid if study else None)
            if study:  # By these an open page learns that its study is gone, and finds the new one.
                response.set_header("X-Study-Identity", study.uid)
                response.set_header("X-Study-Name", quote(study.name))
            trials = theirs._trials_cache.get(study_id, ())
            found = view(study_id=study_id)
            summary = theirs._cached_extra_study_property_cache.get(study_id)
            if study and summary and isinstance(found, dict) and "trials" in found:
                # With no trial unfinished, it would go through all of them again at each poll.
                unfinished = (trial.number for trial in trials if not trial.state.is_finished())
                summary._cursor = next(unfinished, len(trials))
            return _compressed(found)

        return answer

    for rule in STUDY_ROUTE, f"{STUDY_ROUTE}/param_importances":
        wrap_route(app, "GET", rule, fresh)


def _compressed(answer: Any) -> Any:
    if not isinstance(answer, dict) or "gzip" not in request.get_header("Accept-Encoding", ""):
        return answer
    response.set_header("Content-Encoding", "gzip")
    return gzip.compress(json.dumps(answer).encode(), compresslevel=1)
