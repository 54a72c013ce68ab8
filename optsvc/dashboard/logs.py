"""Each trial's log in the dashboard: a link above the trial's note, and the text behind it."""

import re
from functools import wraps
from typing import Any

from bottle import Bottle, HTTPResponse, request
from optuna.storages import BaseStorage

from optsvc.dashboard.routes import STUDY_ROUTE, View, uid_of, wrap_route
from optsvc.display.console import plain_output
from optsvc.results.trial_logs import log_text
from optsvc.storage.store import Store
from optsvc.workers.output import LOG

_NOTE_ROUTE = "/api/studies/<study_id:int>/<trial_id:int>/note"
_LINK = "[Output and traceback](/logs/{study_id}/{number})\n\n"
_ANY_LINK = re.compile(r"\[Output and traceback\]\(/logs/\d+/\d+\)\s*")
# A trial may print anything, and a browser must not take it for a page.
_AS_TEXT = {"Content-Type": "text/plain; charset=utf-8", "X-Content-Type-Options": "nosniff"}


def add_logs(app: Bottle, store: Store, storage: BaseStorage) -> None:
    """The logs themselves stay out of a study's answer, which the page asks for again and again."""

    def show_log(study_id: int, number: int) -> HTTPResponse:
        uid = uid_of(store, study_id)
        if not (kept := uid and store.attachment(uid, number, LOG)):
            return HTTPResponse("This trial has no log.", 404, _AS_TEXT)
        trial = storage.get_trial(storage.get_trial_id_from_study_id_trial_number(study_id, number))
        return HTTPResponse(plain_output(log_text(trial, kept)), 200, _AS_TEXT)

    def with_links(view: View) -> View:
        @wraps(view)
        def answer(study_id: int) -> Any:
            study = view(study_id=study_id)
            if isinstance(study, dict) and study.get("trials") and (uid := uid_of(store, study_id)):
                logged = store.having_attachment(uid, LOG)
                for trial in (trial for trial in study["trials"] if trial["number"] in logged):
                    trial["note"]["body"] = _LINK.format(**trial) + trial["note"]["body"]
            return study

        return answer

    def without_link(view: View) -> View:
        """An edited note comes back with the link, which is no part of it."""

        @wraps(view)
        def answer(**address: int) -> Any:
            if isinstance(request.json, dict) and isinstance(request.json.get("body"), str):
                request.json["body"] = _ANY_LINK.sub("", request.json["body"])
            return view(**address)

        return answer

    wrap_route(app, "GET", STUDY_ROUTE, with_links)
    wrap_route(app, "PUT", _NOTE_ROUTE, without_link)
    app.route("/logs/<study_id:int>/<number:int>", callback=show_log)
