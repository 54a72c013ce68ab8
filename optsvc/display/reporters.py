"""Reporters for a terminal, a notebook and a log."""

import html
import sys
import time
from collections.abc import Callable
from typing import Any

from rich import progress as rich

from objectives.errors import InputError
from optsvc.display.console import messages, plain, say
from optsvc.events import Reporter, SearchProgress

LOG_SECONDS = 15.0
NOTEBOOK_SECONDS = 0.5
"""Between updates. Jupyter drops the output of a kernel that sends too much."""


def choose_reporter(given: Reporter | None = None) -> Reporter:
    """The caller's, or else the one that suits where Python is running."""
    if isinstance(given, Reporter):
        return given
    if given is not None:
        raise InputError(
            "reporter takes a Reporter, such as optsvc.LogReporter(print), or optsvc.Reporter() "
            "to show nothing."
        )
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return NotebookReporter()
    return TerminalReporter() if messages.is_terminal else LogReporter()


class LogReporter(Reporter):
    """Plain lines: every note, and the progress every 15 seconds if it has changed.

    Args:
        write: Takes each line, as `logger.info` does. By default they go to standard error.
    """

    def __init__(self, write: Callable[[str], object] = say) -> None:
        self._write = write
        self._last: tuple[float, int] | None = None

    def note(self, text: str) -> None:
        self._write(plain(text))

    def progress(self, progress: SearchProgress) -> None:
        now = time.monotonic()
        when, done = self._last = self._last or (now, progress.done)
        if progress.is_over or (progress.done != done and now > when + LOG_SECONDS):
            self._last = now, progress.done
            self._write(progress.text)

    def end_progress(self) -> None:
        self._last = None


class TerminalReporter(Reporter):
    """A bar on standard error, with the notes above it."""

    def __init__(self) -> None:
        self._bar: rich.Progress | None = None

    def note(self, text: str) -> None:
        say(text)

    def progress(self, progress: SearchProgress) -> None:
        if self._bar is None:
            self._bar = rich.Progress(
                rich.BarColumn(bar_width=24),
                rich.TimeElapsedColumn(),
                rich.TextColumn("{task.description}", markup=False),
                console=messages,
                refresh_per_second=2,
            )
            self._task = self._bar.add_task("")
            self._bar.start()
        self._bar.update(
            self._task, completed=progress.done, total=progress.total, description=progress.text
        )

    def end_progress(self) -> None:
        if self._bar is not None:
            self._bar.stop()
        self._bar = None


class NotebookReporter(Reporter):
    """One bar in the cell's output, updated in place. It needs no widget extension."""

    def __init__(self) -> None:
        self._display: Any = None
        self._shown_at = 0.0

    def note(self, text: str) -> None:
        print(plain(text), flush=True)  # Jupyter paints standard error red

    def progress(self, progress: SearchProgress) -> None:
        from IPython.display import display

        if not progress.is_over and time.monotonic() < self._shown_at + NOTEBOOK_SECONDS:
            return
        self._shown_at = time.monotonic()
        bar = f'<progress value="{progress.done}" max="{progress.total}"></progress>'
        forms = {"text/html": f"{bar} {html.escape(progress.text)}", "text/plain": progress.text}
        if self._display is None:
            self._display = display(forms, raw=True, display_id=True)
        else:
            self._display.update(forms, raw=True)

    def end_progress(self) -> None:
        self._display = None
