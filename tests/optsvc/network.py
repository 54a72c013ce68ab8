"""What can stand between a worker and its database, on loopback: a slow network, and a pooler."""

import asyncio
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress

from tests.optsvc.cli import wait_for
from tests.optsvc.postgres import free_port

READY_IN_A_TRANSACTION = b"Z\0\0\0\5T"  # in PostgreSQL's protocol


class Proxy:
    """Passes bytes on after half a round trip, and counts them."""

    def __init__(self, target, round_trip):
        self.target, self.port, self.delay = target, free_port(), round_trip / 2
        self.messages = self.bytes_up = self.bytes_down = 0
        self.open_transactions = 0
        """The answers after which the server waited for the client inside a transaction."""
        self.is_silent = False
        """While set, it takes connections and bytes but passes nothing on. A connection that
        has lost bytes stays open and silent for good, as behind a firewall that forgot it."""
        self.lose_next_answer = False
        self.lost_connections = 0
        self.on_message = lambda data: None
        """Called with what a client sends, once that has been passed on."""
        self._writers = []

    def url(self, direct):
        return direct.replace(f":{self.target}/", f":{self.port}/")

    async def serve(self, client_reader, client):
        try:
            server_reader, server = await asyncio.open_connection("127.0.0.1", self.target)
        except OSError:
            return client.close()
        self._writers += [client, server]
        lost = asyncio.Event()
        with suppress(asyncio.CancelledError):  # as the proxy ends
            await asyncio.gather(
                self._pass_on(client_reader, server, lost, is_up=True),
                self._pass_on(server_reader, client, lost, is_up=False),
            )

    async def _pass_on(self, reader, writer, lost, is_up):
        loop = asyncio.get_running_loop()
        try:
            while data := await reader.read(2**20):
                if self.is_silent or (self.lose_next_answer and not is_up):
                    self.lost_connections += not lost.is_set()
                    self.lose_next_answer = False
                    lost.set()
                if lost.is_set():
                    continue
                loop.call_later(self.delay, writer.write, data)
                if is_up:
                    self.messages, self.bytes_up = self.messages + 1, self.bytes_up + len(data)
                    self.on_message(data)
                else:
                    self.bytes_down += len(data)
                    self.open_transactions += data.endswith(READY_IN_A_TRANSACTION)
        except OSError:
            pass
        if is_up or not lost.is_set():
            loop.call_later(self.delay, writer.close)

    async def run(self, listener, ended):
        async with await asyncio.start_server(self.serve, sock=listener, backlog=512):
            await asyncio.to_thread(ended.wait)
            for writer in self._writers:
                writer.close()


@contextmanager
def proxy_to(port, round_trip=0.0):
    proxy, ended = Proxy(port, round_trip), threading.Event()
    # With the protocol named, asyncio sends each piece at once.
    listener = socket.socket(proto=socket.IPPROTO_TCP)
    listener.bind(("127.0.0.1", proxy.port))
    listener.listen()
    thread = threading.Thread(target=asyncio.run, args=(proxy.run(listener, ended),))
    thread.start()
    try:
        yield proxy
    finally:
        ended.set()
        thread.join()


def pgbouncer_program():
    return shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


@contextmanager
def pgbouncer(server, pool_size=4):
    """A PgBouncer in transaction mode before a `Postgres`. Gives its port."""
    port = free_port()
    users, settings = server.folder / f"users{port}", server.folder / f"pgbouncer{port}.ini"
    users.write_text(f'"optsvc" "{server.password}"\n', encoding="utf-8")
    lines = [
        "[databases]",
        f"* = host=127.0.0.1 port={server.port}",
        "[pgbouncer]",
        "listen_addr = 127.0.0.1",
        f"listen_port = {port}",
        "unix_socket_dir =",
        "auth_type = scram-sha-256",
        f"auth_file = {users}",
        "pool_mode = transaction",
        f"default_pool_size = {pool_size}",
        "max_client_conn = 500",
        "server_round_robin = 1",  # so that a client's next transaction gets another session
        "server_login_retry = 1",
    ]
    settings.write_text("\n".join(lines), encoding="utf-8")
    with subprocess.Popen([pgbouncer_program(), "--quiet", settings], user=server.user) as process:
        try:
            wait_for(lambda: _is_listening(port))
            yield port
        finally:
            process.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
