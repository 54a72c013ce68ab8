"""A dashboard of a SQLite file that may not exist yet, or may be deleted and made anew."""

import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from bottle import Bottle, HTTPResponse

from objectives.errors import InputError
from optsvc.dashboard.rendering import add_scripts, render
from optsvc.display.reporters import LogReporter
from optsvc.storage.store import DatabaseError, Store


class FollowedFile:
    def __init__(self, path: Path, app_of: Callable[[Store], Bottle], writable: bool) -> None:
        """It never creates the file, whose path may be mistyped. An unusable one is refused."""
        self._path, self._app_of, self._writable = path, app_of, writable
        self._lock = threading.Lock()
        self._opened: tuple[int, Bottle] | None = None
        """The file's inode, and its dashboard."""
        self._open()

    def __call__(self, request: dict[str, Any], respond: Callable[..., Any]) -> Iterable[bytes]:
        try:
            with self._lock:
                app = self._open() or self._stand_in("waiting.html", 200)
        except DatabaseError as error:
            app = self._stand_in("notice.html", 503, title="No answer", text=str(error))
        return app(request, respond)

    def _open(self) -> Bottle | None:
        try:
            inode = self._path.stat().st_ino
            if not self._opened or self._opened[0] != inode:
                self._opened = inode, self._app_of(Store(str(self._path), reporter=LogReporter()))
        except DatabaseError:
            raise
        except (FileNotFoundError, InputError):  # or it has no tables yet
            return None
        return self._opened[1]

    def _stand_in(self, template: str, status: int, **values: str) -> Bottle:
        def page(_path: str = "") -> HTTPResponse:
            return render(template, status, database=self._path, writable=self._writable, **values)

        add_scripts(app := Bottle())
        app.get("/api/studies", callback=lambda: {"study_summaries": []})
        gone = {"reason": "There is no study yet."}
        app.route("/api/<:path>", "ANY", lambda: HTTPResponse(gone, 404))
        app.get(["/", "/<_path:re:(?!api/).+>"], callback=page)
        return app
