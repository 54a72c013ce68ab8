import os
from contextlib import suppress
from typing import Annotated

from typer import Option

from optsvc.cli import options


def dashboard(
    storage: options.Storage = None,
    host: Annotated[
        str, Option(help="Any address but loopback needs OPTSVC_DASHBOARD_PASSWORD.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    writable: Annotated[
        bool, Option("--writable", help="Let visitors edit and delete studies.")
    ] = False,
) -> None:
    """Watch the studies in a browser, with optuna-dashboard."""
    from optsvc.dashboard.server import PASSWORD_VARIABLE, open_server
    from optsvc.display.console import say
    from optsvc.display.reporters import LogReporter
    from optsvc.storage.address import parse_address
    from optsvc.storage.store import Store

    # On a server it may start before the first study. A missing SQLite file is a wrong path.
    is_server = parse_address(storage).get_backend_name() != "sqlite"
    store = Store(storage, create=is_server, reporter=LogReporter())
    with open_server(store, host, port, os.environ.get(PASSWORD_VARIABLE), writable) as server:
        address = f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}/"
        say(
            f"{'Writable' if writable else 'Read-only'} dashboard of {store.shown_url} at {address}"
        )
        with suppress(KeyboardInterrupt):
            server.serve_forever()
