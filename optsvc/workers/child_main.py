"""Where a worker process begins. Its parent runs this file, with a two-way pipe as standard input.

`multiprocessing` would import the parent's main module again, which a notebook does not have and
a script without a main guard does not survive.
"""

import os
import pickle
import signal
import sys
from importlib import import_module
from multiprocessing import connection
from pathlib import Path
from typing import Any

OUR_PACKAGES = ("optsvc", "objectives", "samplers")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not pass this on from the parent
    pipe = _take_standard_input()
    try:
        # Both are read before the slow imports, so that the parent need not wait for those.
        parents_path, arguments = pipe.recv(), pipe.recv_bytes()
    except (EOFError, OSError):
        return  # the parent has gone
    # The parent's path may begin with a folder that holds a user's objectives.py or samplers.py.
    sys.path[:] = [str(Path(__file__).parents[2]), *parents_path]
    for package in OUR_PACKAGES:
        import_module(package)
    del sys.path[0]
    from optsvc.workers.lifetime import live

    live(pipe, *pickle.loads(arguments))


def _take_standard_input() -> Any:
    """The pipe. An objective, or a program that it starts, finds an empty input in its place."""
    descriptor = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    if sys.platform == "win32":
        import msvcrt

        return connection.PipeConnection(msvcrt.get_osfhandle(descriptor))
    return connection.Connection(descriptor)


if __name__ == "__main__":
    main()
