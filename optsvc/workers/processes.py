"""What the operating system has to do with worker processes."""

import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import psutil

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
MOST_DEFAULT_WORKERS = 8
SIGKILL = 9  # the signal module lacks it on Windows
SHOW_STACK: int = getattr(signal, "SIGUSR2", 0)
"""Makes a worker print where it is, and end. Windows has no such signal."""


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


def ignoring(*numbers: signal.Signals) -> AbstractContextManager[None]:
    return handling(dict.fromkeys(numbers, signal.SIG_IGN))


def if_unhandled(name: str, handler: Any) -> dict[signal.Signals, Any]:
    """Nothing for a signal that this system lacks, or that is ignored, as under `nohup`."""
    number = getattr(signal, name, None)
    return {number: handler} if number and signal.getsignal(number) == signal.SIG_DFL else {}


def endings() -> dict[signal.Signals, Any]:
    """Handlers that turn each way of ending a command into an exception."""
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: _exit_on_signal}
    return usual | if_unhandled("SIGHUP", _exit_on_signal)


def _exit_on_signal(number: int, _frame: object) -> None:
    sys.exit(128 + number)  # as a shell reports it


def signal_group(leader: int, number: int) -> None:
    """A group outlives its leader. Windows has none."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, number)


def suspend_with(leaders: Sequence[int]) -> None:
    """Stop this process and these groups, until this process is continued."""
    for leader in leaders:
        signal_group(leader, signal.SIGSTOP)
    with handling({signal.SIGTSTP: signal.SIG_DFL}):
        signal.raise_signal(signal.SIGTSTP)
    for leader in leaders:
        signal_group(leader, signal.SIGCONT)


def descendants(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def descendants_of_each(children: Sequence[int]) -> dict[int, list[psutil.Process]]:
    """Of these children of this process, with one look at the machine's processes."""
    found: dict[int, list[psutil.Process]] = {pid: [] for pid in children}
    families = dict(found)
    for process in descendants(os.getpid()) if children else ():  # each comes after its parent
        with suppress(psutil.Error):
            if process.pid not in found and (family := families.get(process.ppid())) is not None:
                family.append(process)
                families[process.pid] = family
    return found


def kill_all(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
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
