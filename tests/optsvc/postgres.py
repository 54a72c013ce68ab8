"""A real PostgreSQL server on loopback, for tests and benchmarks."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg


def postgres_folder():
    """Where initdb is: on PATH, or where Debian keeps it. None if it is not installed."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, folder, settings):
        self.folder, self.port = folder, free_port()
        self.password = f"secret{secrets.token_hex(6)}"
        self._names = itertools.count()
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        (folder / "password").write_text(self.password, encoding="utf-8")
        if self.user:
            shutil.chown(folder, self.user)
            shutil.chown(folder / "password", self.user)
        self._run(
            "initdb", "-U", "optsvc", "-A", "scram-sha-256", "--pwfile=password", "-N", "-E", "UTF8"
        )
        own = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        with (folder / "data/postgresql.conf").open("a", encoding="utf-8") as file:
            file.writelines(f"{key} = '{value}'\n" for key, value in (own | settings).items())

    def url(self, database):
        return f"postgresql://optsvc:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        name = f"test{next(self._names)}"
        self.query(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def query(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def set_read_only(self, is_read_only):
        """For new sessions and old, as while a standby answers in a failover."""
        self.query(f"ALTER SYSTEM SET default_transaction_read_only = {is_read_only}")
        self.query("SELECT pg_reload_conf()")

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--timeout=300", "--log=log")

    def stop(self):
        """As in a crash: connections are cut, and the next start replays the log."""
        self._run("pg_ctl", "stop", "--wait", "--timeout=300", "--mode=immediate")

    def _run(self, program, *args):
        command = [postgres_folder() / program, "-D", "data", *args]
        subprocess.run(
            command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def postgres_server(**settings):
    with tempfile.TemporaryDirectory(prefix="optsvc-postgres-") as folder:
        server = Postgres(Path(folder), settings)
        server.start()
        try:
            yield server
        finally:
            server.stop()
