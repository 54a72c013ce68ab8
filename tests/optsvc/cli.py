"""The real command line, in real processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from tempfile import NamedTemporaryFile

import psutil

PATIENCE = 300


def environment(env=None):
    ours = {k: v for k, v in os.environ.items() if not k.startswith(("OPTSVC_STORAGE", "PG"))}
    return ours | {"PYTHONIOENCODING": "utf-8"} | (env or {})


def _popen_options(args, cwd, env):
    return {
        "args": [sys.executable, "-m", "optsvc", *map(str, args)],
        "cwd": cwd,
        "env": environment(env),
        "stderr": subprocess.STDOUT,
    }


def optsvc(*args, cwd, check=0, env=None):
    """Both streams are in `.stdout`. `check` is the expected exit code."""
    options = _popen_options(args, cwd, env)
    done = subprocess.run(**options, stdout=subprocess.PIPE, encoding="utf-8", timeout=PATIENCE)
    assert done.returncode == check, done.stdout
    return done


@contextmanager
def started(*args, cwd, env=None):
    """A running command, whose `.output()` is what it has printed so far."""
    with NamedTemporaryFile("r", encoding="utf-8") as log, open(log.name, "ab") as sink:  # noqa: PTH123
        process = psutil.Popen(**_popen_options(args, cwd, env), stdout=sink)
        process.output = lambda: (log.seek(0), log.read())[1]
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                send(
                    getattr(signal, "SIGKILL", signal.SIGTERM),
                    [*process.children(recursive=True), process],
                )
            process.wait()


def _after(barrier, function, args):
    barrier.wait(PATIENCE)
    function(*args)


def at_once(count, function, *args):
    """Call a function in that many processes at the same moment. Returns their exit codes."""
    # Forked from one that has imported everything, they cost little.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.optsvc.studies", "psycopg", "alembic.command", "pytest"])
    arguments = (context.Barrier(count), function, args)
    processes = [context.Process(target=_after, args=arguments) for _ in range(count)]
    try:
        for process in processes:
            process.start()
        for process in processes:
            process.join(PATIENCE)
        return [process.exitcode for process in processes]
    finally:
        for process in processes:
            process.kill()


def send(number, processes):
    """One may end, or end another, before its turn comes."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def wait_for(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
    return value
