"""Changing what optuna-dashboard answers."""

from collections.abc import Callable
from typing import Any

from bottle import Bottle

from optsvc.storage.store import Progress, Store

STUDY_ROUTE = "/api/studies/<study_id:int>"

View = Callable[..., Any]


def study_of(store: Store, study_id: int | None) -> Progress | None:
    """None for a study that optsvc did not make."""
    return next((each for each in store.progress() if each.study_id == study_id), None)


def uid_of(store: Store, study_id: int) -> str | None:
    return study.uid if (study := study_of(store, study_id)) else None


def wrap_route(app: Bottle, method: str, rule: str, wrap: Callable[[View], View]) -> None:
    for route in app.routes:
        if (route.method, route.rule) == (method, rule):
            route.callback = wrap(route.callback)
