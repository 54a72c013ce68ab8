import threading
from contextlib import contextmanager
from urllib.request import urlopen

from optsvc.dashboard.server import open_server


@contextmanager
def serving(server):
    """Its port."""
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def dashboard(db, password=None, writable=False):
    return serving(open_server(db, "127.0.0.1", 0, password, writable))


@contextmanager
def visited(page, db, writable=False):
    """The dashboard's address. The browser leaves before the server does."""
    with dashboard(db, writable=writable) as port:
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            page.driver.get("about:blank")


def text_at(address):
    return urlopen(address).read().decode()
