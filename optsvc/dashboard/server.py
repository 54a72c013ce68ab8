"""The gate. On its own optuna-dashboard has no login, and lets anyone delete a study."""

import base64
import hmac
import ipaddress
import logging
import socket
import sys
from collections.abc import Callable, Iterable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from urllib.parse import urlsplit
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import optuna_dashboard
from bottle import Bottle

from objectives.errors import InputError
from optsvc.dashboard.artifacts import add_artifacts
from optsvc.dashboard.beside import add_script, order_attributes
from optsvc.dashboard.constraints import add_constraints
from optsvc.dashboard.downloads import defuse_csv
from optsvc.dashboard.editing import add_editing
from optsvc.dashboard.families import narrow_families
from optsvc.dashboard.logs import add_logs
from optsvc.dashboard.pages import with_pages
from optsvc.dashboard.sqlite_file import FollowedFile
from optsvc.dashboard.study_cache import keep_studies_fresh
from optsvc.display.console import say
from optsvc.storage.store import Store, cause_of

PASSWORD_VARIABLE = "OPTSVC_DASHBOARD_PASSWORD"
READ_ONLY = "This dashboard is read-only. To allow changes, start it with --writable."
_LONGEST_DRAINED = 2**20


class Gate:
    def __init__(self, app: Callable[..., Any], password: str | None, writable: bool) -> None:
        self.app, self.password, self.writable = app, password, writable

    def __call__(self, request: dict[str, Any], respond: Callable[..., Any]) -> Iterable[bytes]:
        if not (refusal := self._refusal(request)):
            return self.app(request, respond)
        status, reason = refusal
        # A connection that closes on an unread request is reset, and the reason is lost.
        if (length := request.get("CONTENT_LENGTH", "")).isdecimal():
            request["wsgi.input"].read(min(int(length), _LONGEST_DRAINED))
        headers = [("Content-Type", "application/json")]
        if status == HTTPStatus.UNAUTHORIZED:
            headers.append(("WWW-Authenticate", 'Basic realm="optsvc", charset="UTF-8"'))
        respond(f"{status.value} {status.phrase}", headers)
        return [f'{{"reason": "{reason}"}}'.encode()]

    def _refusal(self, request: dict[str, Any]) -> tuple[HTTPStatus, str] | None:
        host = request.get("HTTP_HOST", "")
        if self.password:
            if not hmac.compare_digest(_password_in(request), self.password.encode()):
                return HTTPStatus.UNAUTHORIZED, "Give the dashboard's password, with any user name."
        elif not is_loopback(urlsplit(f"//{host}").hostname or ""):
            # Otherwise any web page could read it, by pointing a name of its own at this machine.
            return HTTPStatus.FORBIDDEN, "Without a password, open the dashboard as localhost."
        if request["REQUEST_METHOD"] in ("GET", "HEAD"):
            return None
        if not self.writable:
            return HTTPStatus.FORBIDDEN, READ_ONLY
        if "HTTP_ORIGIN" in request and urlsplit(request["HTTP_ORIGIN"]).netloc != host:
            return HTTPStatus.FORBIDDEN, "Another site may not write to this dashboard."
        return None


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64


class _Server6(_Server):
    address_family = socket.AF_INET6


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, *_args: Any) -> None:
        """The page polls, so a line for every request would bury all else."""


class _OneLine(logging.Handler):
    """In place of the traceback that optuna-dashboard logs for each request during an outage."""

    def emit(self, record: logging.LogRecord) -> None:
        error = sys.exception()
        reason = cause_of(error.__cause__ or error) if error else record.getMessage()
        say(f"The dashboard could not answer: {reason}")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def open_server(
    database: Store | Path, host: str, port: int, password: str | None, writable: bool
) -> WSGIServer:
    """A path is a SQLite file, which need not exist yet."""
    if not password and not is_loopback(host):
        raise InputError(
            f"others can reach a dashboard on '{host}'. Set {PASSWORD_VARIABLE} first."
        )
    app_of = partial(_app_of, writable=writable)
    app = (
        FollowedFile(database, app_of, writable) if isinstance(database, Path) else app_of(database)
    )
    try:
        server = (_Server6 if ":" in host else _Server)((host, port), _QuietHandler)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}.") from None
    logging.getLogger("optuna_dashboard").handlers = [_OneLine(logging.WARNING)]
    server.set_app(Gate(app, password, writable))
    return server


def _app_of(store: Store, writable: bool) -> Bottle:
    storage = store.optuna_storage()
    app = optuna_dashboard.wsgi(storage)
    add_constraints(app, storage)
    add_logs(app, store, storage)
    add_artifacts(app, store, storage)
    narrow_families(app)
    defuse_csv(app)
    order_attributes(app)
    keep_studies_fresh(app, store)
    add_editing(app, store, storage)
    add_script(app, writable)
    return with_pages(app, store, writable)


def _password_in(request: dict[str, Any]) -> bytes:
    try:
        credentials = base64.b64decode(request.get("HTTP_AUTHORIZATION", "").partition(" ")[2])
    except ValueError:
        return b""
    return credentials.partition(b":")[2]
