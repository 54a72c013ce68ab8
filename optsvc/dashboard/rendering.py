"""The live pages as HTML, in the look of the reports, and the files that they load."""

from datetime import datetime
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from bottle import Bottle, HTTPResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from optsvc.display.console import duration, plain
from optsvc.reports.names import elided

_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    "img-src data:; form-action 'self'"
)
_TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("optsvc.reports")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "duration": duration,
    "plain": plain,
    "elided": elided,
    "clock": lambda moment: f"{datetime.fromtimestamp(moment).astimezone():%H:%M %Z}",
    "value": lambda value: "–" if value is None or value != value else f"{value:.6g}",
}
_TEMPLATES.globals["address"] = lambda path, **query: f"{path}?{urlencode(query)}"


def render(template: str, status: int = 200, **values: Any) -> HTTPResponse:
    html = _TEMPLATES.get_template(template).render(**values)
    headers = {"Content-Security-Policy": _POLICY, "Cache-Control": "no-store"}
    return HTTPResponse(html.encode(errors="backslashreplace"), status, headers)


def add_scripts(app: Bottle) -> None:
    @app.get("/optsvc/<name:re:live|beside>.js")
    def script(name: str) -> HTTPResponse:
        source = (files(__package__) / "templates" / f"{name}.js").read_bytes()
        return HTTPResponse(source, 200, {"Content-Type": "text/javascript; charset=utf-8"})
