"""A trial in an objective's own child process, whether that was forked or sent the trial.

The child's copy of the study would swallow what is reported to it. So there its calls go to a
stand-in, which has the worker process carry them out.
"""

import copyreg
import os
import sys
import threading
import traceback
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

from optsvc.workers.study_copy import StudyCopy

_KEY_BYTES = 32
_WAITING_CHILDREN = 128
_METHODS = [
    name for name in dir(StudyCopy) if name[0] != "_" and callable(getattr(StudyCopy, name))
]
_shared: weakref.WeakValueDictionary[str, StudyCopy] = weakref.WeakValueDictionary()


def share_with_children(copy: StudyCopy) -> None:
    _shared[uuid.uuid4().hex] = copy


def serve_children() -> None:
    """Once in a worker process. Nothing runs until an objective forks or pickles its trial."""
    copyreg.pickle(StudyCopy, _reduce)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_start_server, after_in_child=_redirect_copies)


@contextmanager
def forks_end_here() -> Iterator[None]:
    """A child of a bare `os.fork` that leaves the block must not go on as a second worker."""
    worker = os.getpid()
    try:
        yield
    finally:
        if os.getpid() != worker:
            error = sys.exception()
            if isinstance(error, SystemExit):
                os._exit(error.code if isinstance(error.code, int) else bool(error.code))
            if error:
                traceback.print_exception(error)
            os._exit(bool(error))


class _StandIn:
    def __init__(self, address: str, key: bytes, token: str) -> None:
        self._route = address, key, token

    def __reduce__(self) -> tuple[Any, ...]:
        return _StandIn, self._route

    def __getattr__(self, method: str) -> Any:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._call, method)

    def _call(self, method: str, /, *args: Any, **options: Any) -> Any:
        address, key, token = self._route
        # A connection for each call is safe in the child's own threads and forks.
        with Client(address, authkey=key) as worker:
            worker.send((token, method, args, options))
            result, error = worker.recv()
        if error:
            raise error
        return result


def _reduce(copy: StudyCopy) -> tuple[Any, ...]:
    [token] = (token for token, each in _shared.items() if each is copy)
    return _StandIn, (*_start_server(), token)


def _redirect_copies() -> None:
    """In place, since the child's trial and study refer to the copy itself."""
    for token, copy in _shared.items():
        copy.study._thread_local.in_optimize_loop = False  # `study.stop` raises, and is not lost
        stand_in = _StandIn(*_start_server(), token)
        for name in _METHODS:
            setattr(copy, name, getattr(stand_in, name))


@cache
def _start_server() -> tuple[str, bytes]:
    """Local to this machine, and only for those who know the key."""
    key = os.urandom(_KEY_BYTES)
    # Linux has addresses that leave no file behind when the worker is killed.
    address = f"\0optsvc-{uuid.uuid4().hex}" if sys.platform == "linux" else None
    listener = Listener(address, backlog=_WAITING_CHILDREN, authkey=key)
    threading.Thread(target=_serve, args=(listener,), daemon=True).start()
    return address or str(listener.address), key


def _serve(listener: Listener) -> None:
    while True:
        with suppress(EOFError, OSError, AuthenticationError), listener.accept() as child:
            _answer(child)


def _answer(child: Connection) -> None:
    try:
        token, method, args, options = child.recv()
        child.send((getattr(_shared[token], method)(*args, **options), None))
    except Exception as error:
        child.send((None, error))
