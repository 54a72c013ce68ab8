"""The live pages: the cluster, all comparisons, and one comparison with its runs."""

import json
from collections.abc import Callable
from functools import partial, wraps
from typing import Any
from urllib.parse import quote

from bottle import Bottle, HTTPResponse, request

from optsvc.config.plugins import LocalCode
from optsvc.dashboard.rendering import add_scripts, render
from optsvc.dashboard.watch import Watch
from optsvc.problems import describe_problem
from optsvc.storage.store import DatabaseError, Progress, Store

CHARTS_IN_OVERVIEW, MOST_CHARTS, MOST_STUDIES = 4, 48, 250
_READ_THE_DATABASE = ("/api/studies", "/api/trials", "/artifacts", "/csv", "/logs")


def with_pages(theirs: Bottle, store: Store, writable: bool) -> Bottle:
    """It takes optuna-dashboard's routes but not its hooks, which end in a traceback during an
    outage, and offer to migrate the tables."""
    app, watch = Bottle(), Watch(store)
    app.merge([route for route in theirs.routes if "rdb-schema" not in route.rule])

    @app.hook("before_request")
    def check_database() -> None:
        path = request.environ["PATH_INFO"] = request.environ["PATH_INFO"].rstrip("/")
        if path.startswith(_READ_THE_DATABASE):
            try:
                watch.require_answer()
            except DatabaseError as error:
                raise HTTPResponse(json.dumps({"reason": str(error)}), 503) from None

    def value_label(study: Progress) -> str:
        return describe_problem(study.spec, store.data, LocalCode()).value_label

    show = partial(
        render, database=store.shown_url, writable=writable, watch=watch, value_label=value_label
    )

    def page(path: str) -> Callable[[Callable[[], Any]], Any]:
        def add(view: Callable[[], Any]) -> Any:
            @wraps(view)
            def answer() -> Any:
                try:
                    with watch.looking():
                        return view()
                except DatabaseError as error:
                    return show("notice.html", 503, title="No answer", text=str(error))

            return app.get(path)(answer)

        return add

    @page("/")
    def overview() -> HTTPResponse:
        wanted = request.query.getunicode("find", "")
        found = [study for study in watch.studies if wanted.lower() in study.name.lower()]
        return show(
            "overview.html",
            comparisons=watch.comparisons[:CHARTS_IN_OVERVIEW],
            wanted=wanted,
            found=len(found),
            studies=found[:MOST_STUDIES],
            by_name={study.name: study for study in watch.studies},
            by_id={study.study_id: study for study in watch.studies},
        )

    @page("/comparisons")
    def comparisons() -> HTTPResponse:
        wanted = request.query.getunicode("find", "")
        found = [each for each in watch.comparisons if wanted.lower() in each.name.lower()]
        shown = sorted(found[:MOST_CHARTS], key=lambda each: each.name)  # so that none moves about
        return show("comparisons.html", comparisons=shown, wanted=wanted, found=len(found))

    @page("/comparison")
    def comparison() -> HTTPResponse:
        name, whole = request.query.getunicode("name", ""), request.query.get("scale") == "whole"
        for found in (each for each in watch.comparisons if each.name == name):
            return show("comparison.html", comparison=found, whole=whole)
        return show("notice.html", 404, title=name, text="There is no comparison of this name.")

    @page("/study")
    def study() -> HTTPResponse:
        """An address that outlasts a study's id."""
        name = request.query.getunicode("name", "")
        part = quote(request.query.get("page", ""), safe="")
        for found in store.named([name] if name.isprintable() else []):
            place = f"/dashboard/studies/{found.study_id}/{part}".removesuffix("/")
            return HTTPResponse(status=302, headers={"Location": place})
        text = "There is no study of this name. It may have been deleted."
        return show("notice.html", 404, title=name, text=text)

    @app.hook("after_request")
    def show_changes_at_once() -> None:
        if request.method not in ("GET", "HEAD"):
            watch.expire()

    add_scripts(app)
    return app
