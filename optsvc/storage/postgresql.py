"""Connections to PostgreSQL that give up on silence, and that a pooler can share.

TCP's keepalives notice a machine that has vanished, but not a proxy or a server that still
acknowledges packets and never answers.
"""

import logging
import math
import time
from collections.abc import Callable, Generator, Mapping
from typing import Any

import psycopg
from psycopg import waiting

LONGEST_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1
_DEFAULTS = {"keepalives_idle": 15, "application_name": "optsvc"}


class SilenceError(psycopg.OperationalError, TimeoutError):
    pass


class _WatchfulConnection(psycopg.Connection):
    silence_limit: Callable[[], float]

    def wait(self, gen: Any, *_args: Any, **_options: Any) -> Any:
        """Psycopg's own has no limit, and after Ctrl-C it waits for the server to confirm."""
        try:
            return waiting.wait(self._watched(gen), self.pgconn.socket, interval=_POLL_SECONDS)
        except BaseException:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                self.close()
            raise

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        heard, limit = time.monotonic(), self.silence_limit()
        try:
            awaited = next(steps)
            while True:
                if ready := (yield awaited):
                    heard = time.monotonic()
                elif time.monotonic() > heard + limit:
                    raise SilenceError(f"no answer for {limit:.0f} s")
                awaited = steps.send(ready)
        except StopIteration as end:
            return end.value


def connect(address: Mapping[str, Any], silence_limit: Callable[[], float]) -> psycopg.Connection:
    """`silence_limit` gives the seconds for which the current statement may go unanswered."""
    logging.getLogger("psycopg").setLevel(logging.ERROR)  # it logs what it also raises
    timeout = math.ceil(min(silence_limit(), LONGEST_CONNECT_SECONDS))
    options: dict[str, Any] = _DEFAULTS | {"connect_timeout": timeout}
    if "," in address.get("host", ""):
        options["target_session_attrs"] = "primary"  # after a failover, the first host only reads
    # Behind a pooler the next transaction gets another session, which has prepared nothing.
    options |= {**address, "client_encoding": "utf8", "prepare_threshold": None}
    connection = _WatchfulConnection.connect(**options)
    connection.silence_limit = silence_limit
    return connection
