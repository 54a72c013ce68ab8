"""A study's CSV file, whose text a spreadsheet must not run."""

import csv
import io
from typing import Any

from bottle import Bottle

from optsvc.dashboard.routes import View, wrap_route
from optsvc.results.csv_files import inert


def defuse_csv(app: Bottle) -> None:
    def defused(view: View) -> View:
        def answer(study_id: int) -> Any:
            if not isinstance(text := view(study_id), str):
                return text
            safe = io.StringIO()
            csv.writer(safe).writerows(map(inert, row) for row in csv.reader(io.StringIO(text)))
            return safe.getvalue()

        return answer

    wrap_route(app, "GET", "/csv/<study_id:int>", defused)
