"""Our script in optuna-dashboard's pages, and the order of attributes that it relies on."""

from functools import wraps
from importlib.resources import files
from typing import Any

from bottle import Bottle, HTTPResponse

from optsvc.dashboard.routes import STUDY_ROUTE, View, wrap_route

_PAGE_ROUTE = "/dashboard<:re:(/.*)?>"
LEADING_ATTRIBUTES = ("infeasible", "generation", "group", "failure")


def add_script(app: Bottle, writable: bool) -> None:
    script = f'<script defer src="/optsvc/beside.js"{" data-writable" * writable}></script>'
    page = (files("optuna_dashboard") / "index.html").read_text(encoding="utf-8")
    page = page.replace("<script", f"{script}\n<script", 1)

    def with_script(view: View) -> View:
        def answer() -> HTTPResponse:
            theirs = view()  # for its content security policy
            theirs.close()
            policy = theirs.get_header("Content-Security-Policy")
            return HTTPResponse(page, 200, {"Content-Security-Policy": policy})

        return answer

    wrap_route(app, "GET", _PAGE_ROUTE, with_script)


def order_attributes(app: Bottle) -> None:
    """A trial's page shows only its first few without scrolling."""
    places = {key: place for place, key in enumerate(LEADING_ATTRIBUTES)}

    def ordered(view: View) -> View:
        @wraps(view)
        def answer(study_id: int) -> Any:
            study = view(study_id=study_id)
            if isinstance(study, dict) and "trials" in study:
                for own in study["union_user_attrs"], *(t["user_attrs"] for t in study["trials"]):
                    own.sort(key=lambda each: places.get(each["key"], len(places)))
            return study

        return answer

    wrap_route(app, "GET", STUDY_ROUTE, ordered)
