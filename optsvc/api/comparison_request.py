"""What a call of `compare` asks for, whatever its problems."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optsvc.api.opening import Location
from optsvc.events import Reporter
from optsvc.results.comparison_folder import ComparisonFolder


@dataclass(frozen=True)
class Request:
    samplers: Any
    seeds: int
    out: Location
    detach: bool
    report_only: bool
    reporter: Reporter
    command: str

    def folder(self, name: str, runs: Mapping[str, str | None]) -> ComparisonFolder:
        return ComparisonFolder(Path(self.out) if self.out else None, name, "compare", runs)
