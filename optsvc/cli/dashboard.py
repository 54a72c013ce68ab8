import os
from contextlib import suppress
from pathlib import Path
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
        bool, Option("--writable", help="Let visitors rename, annotate and delete studies.")
    ] = False,
) -> None:
    """Watch the comparisons, workers and studies in a browser, beside optuna-dashboard."""
    from optsvc.dashboard.server import PASSWORD_VARIABLE, open_server
    from optsvc.display.console import say
    from optsvc.display.reporters import LogReporter
    from optsvc.storage.address import parse_address, without_password
    from optsvc.storage.store import Store

    url, password = parse_address(storage), os.environ.get(PASSWORD_VARIABLE)
    shown = without_password(url)
    is_file = url.get_backend_name() == "sqlite"
    database = Path(shown) if is_file else Store(storage, create=True, reporter=LogReporter())
    with open_server(database, host, port, password, writable) as server:
        address = f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}/"
        say(f"{'Writable' if writable else 'Read-only'} dashboard of {shown} at {address}")
        if is_file and not Path(shown).exists():
            say("Waiting for a study: that file does not exist yet. --storage names another.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()
