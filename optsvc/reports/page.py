"""One self-contained HTML page: the conclusion, then the evidence, then how to reproduce it."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.environment import TemplateModule

from objectives.record import Record
from optsvc.reports.figures import Plot
from optsvc.reports.tables import ReportTable

PACKAGES = ("optsvc", "optuna", "numpy", "scipy", "scikit-learn", "catboost", "torch")

Block = str | Plot | ReportTable | TemplateModule
"""A string is a paragraph of plain text. A template stands as it is rendered."""

templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
)
templates.tests["plot"] = lambda block: isinstance(block, Plot)


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    """A section without any is left out."""
    folded: bool = False
    """Whether it opens only on a click."""


@dataclass(frozen=True)
class Page:
    title: str
    conclusion: Sequence[str]
    """Paragraphs. The first is the headline."""
    sections: Sequence[Section]
    command: str
    record: Record | None = None
    """Gives the data hash, and the label on simulated data."""
    key_figures: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    """Further lines for the footer."""
    warning: bool = False
    """Whether the conclusion calls for action."""

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """Its tables, by the names of their files."""
        blocks = (block for section in self.sections for block in section.blocks)
        return {block.name: block.frame for block in blocks if isinstance(block, ReportTable)}

    def write(self, folder: Path) -> Path:
        """Write report.html, figures/ and tables/."""
        folder.mkdir(parents=True, exist_ok=True)
        simulated = self.record is not None and self.record.simulated
        blocks = [block for section in self.sections for block in section.blocks]
        plots = [block for block in blocks if isinstance(block, Plot)]
        tables = [block for block in blocks if isinstance(block, ReportTable)]
        for table in tables:
            table.save(folder / "tables")
        html = templates.get_template("page.html").render(
            page=self,
            simulated=simulated,
            drawings={plot.name: plot.save(folder / "figures", simulated) for plot in plots},
            provenance=self._provenance(),
        )
        path = folder / "report.html"
        path.write_text(html, encoding="utf-8", errors="backslashreplace")
        return path

    def _provenance(self) -> dict[str, str]:
        data = {} if self.record is None else {"Data (SHA-256)": self.record.digest}
        versions = [f"{package} {version(package)}" for package in PACKAGES]
        return {
            "Command": self.command,
            **data,
            **self.settings,
            "Versions": ", ".join([*versions, f"Python {platform.python_version()}"]),
            "Written": f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}",
        }
