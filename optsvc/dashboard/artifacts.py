"""Trials' artifacts in the dashboard's own cards, to download.

Its artifact stores would let any site read a file, and have the browser run one that is a page.
"""

from collections.abc import Callable
from functools import wraps
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from bottle import Bottle, HTTPResponse
from optuna.storages import BaseStorage

from optsvc.dashboard.routes import STUDY_ROUTE, View, uid_of, wrap_route
from optsvc.storage.store import Store

_FILE_ROUTE = "/artifacts/<study_id:int>/<trial_id:int>/<artifact_id:re:[0-9a-fA-F-]+>"
_PICTURES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"}


def add_artifacts(app: Bottle, store: Store, storage: BaseStorage) -> None:
    def download(study_id: int, trial_id: int, artifact_id: str) -> HTTPResponse:
        uid = uid_of(store, study_id)
        for number, names in store.artifact_names(uid).items() if uid else ():
            for name in (name for name in names if _card(name)["artifact_id"] == artifact_id):
                if storage.get_trial_id_from_study_id_trial_number(study_id, number) == trial_id:
                    headers = {
                        "Content-Type": _card(name)["mimetype"],
                        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, '')}",
                        "X-Content-Type-Options": "nosniff",
                    }
                    return HTTPResponse(store.artifact(str(uid), number, name), 200, headers)
        return HTTPResponse("There is no such artifact.", 404)

    def with_cards(view: View) -> View:
        @wraps(view)
        def answer(study_id: int) -> Any:
            study = view(study_id=study_id)
            if isinstance(study, dict) and study.get("trials") and (uid := uid_of(store, study_id)):
                names = store.artifact_names(uid)
                for trial in study["trials"]:
                    trial["artifacts"] = [_card(name) for name in names.get(trial["number"], ())]
            return study

        return answer

    def switched_on(view: View) -> Callable[[], Any]:
        return lambda: view() | {"artifact_is_available": True}

    wrap_route(app, "GET", "/api/meta", switched_on)
    wrap_route(app, "GET", STUDY_ROUTE, with_cards)
    wrap_route(app, "GET", _FILE_ROUTE, lambda _theirs: download)


def _card(name: str) -> dict[str, Any]:
    kind = _PICTURES.get(PurePath(name).suffix.lower(), "application/octet-stream")
    return {
        "artifact_id": name.encode().hex(),
        "filename": name,
        "mimetype": kind,
        "encoding": None,
    }
