"""Changing what optuna-dashboard answers."""

from collections.abc import Callable
from typing import Any

from bottle import Bottle

STUDY_ROUTE = "/api/studies/<study_id:int>"

View = Callable[..., Any]


def wrap_route(app: Bottle, method: str, rule: str, wrap: Callable[[View], View]) -> None:
    for route in app.routes:
        if (route.method, route.rule) == (method, rule):
            route.callback = wrap(route.callback)
