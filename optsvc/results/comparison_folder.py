"""The folder for a comparison's results. Nothing in it is overwritten but its own files."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.problems import Problem
from optsvc.results.out_folder import OUTPUTS, existing, folder_name, held, move_aside, read_mark
from optsvc.results.staging import staging

FORMAT_VERSION = 1


def identities(problems: Iterable[Problem]) -> dict[str, str | None]:
    return {problem.spec.name: problem.identity for problem in problems}


class ComparisonFolder:
    def __init__(
        self, out: Path | None, name: str, command: str, studies: Mapping[str, str | None]
    ) -> None:
        """Made before the runs, so that a bad `out` costs none of them.

        `studies` has the name of each run, with a digest of its data or code.
        """
        self.path = out or Path("runs", folder_name(name))
        self.winners = self.path / "winners"
        self.finished_runs = self.path / "finished-runs"
        self._name, self._command, self._mark = name, command, f"{command}.json"
        self._files = (self._mark, *OUTPUTS, "curves.csv", "runs.csv", "ranks.csv")
        self._studies = dict(studies)
        with held(self.path):
            self._earlier_results()

    @contextmanager
    def writing(self, reporter: Reporter) -> Iterator[Path]:
        """A comparison may grow by seeds, samplers or models. Any other's results move aside."""

        def make_room() -> None:
            earlier = self._earlier_results()
            if earlier and not earlier["studies"].items() <= self._studies.items():
                move_aside(self.path, earlier["name"], self._files, reporter)

        with staging(self.path, make_room) as stage:
            yield stage
            mark = {"format": FORMAT_VERSION, "name": self._name, "studies": self._studies}
            (stage / self._mark).write_text(json.dumps(mark, indent=2) + "\n", encoding="utf-8")

    def _earlier_results(self) -> dict[str, Any]:
        """Their mark, if there are any."""
        mark, taken = read_mark(self.path / self._mark, "studies"), existing(self.path, self._files)
        if taken and not mark:
            raise InputError(
                f"{taken[0]} was not written by optsvc {self._command}. Give another --out."
            )
        return mark if len(taken) > 1 else {}
