"""What the operating system has to do with worker processes."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import psutil

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
DEVICE_VARIABLE = "OPTSVC_DEVICE"
MOST_DEFAULT_WORKERS = 8
SIGKILL = 9  # the signal module lacks it on Windows


def cores() -> int:
    from joblib import cpu_count  # knows of containers' quotas and schedulers' affinities

    return cpu_count()


def default_workers() -> int:
    return min(cores(), MOST_DEFAULT_WORKERS)


def thread_limits(workers: int) -> dict[str, str]:
    """Each worker's share of the cores, or fewer where the user's environment says so."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    share = cores() // max(workers, 1)
    threads = max(1, min(share, int(given)) if given.isdecimal() else share)
    return dict.fromkeys(THREAD_VARIABLES, str(threads))


@contextmanager
def handling(handlers: Mapping[signal.Signals, Any]) -> Iterator[None]:
    """Use these signal handlers in the block. Only the main thread can set any."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = {each: signal.signal(each, handlers[each]) for each in handlers if on_main_thread}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def exit_on_signal(number: int, _frame: object) -> None:
    sys.exit(128 + number)  # as a shell reports it


def kill_descendants(pid: int) -> None:
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()


def is_paused(pid: int) -> bool:
    with suppress(psutil.Error):
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    return False


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    hint = ", as happens when memory runs out" if code == -SIGKILL else ""
    return f"was killed by signal {-code} ({signal.strsignal(-code)}){hint}"
