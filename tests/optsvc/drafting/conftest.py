import pytest
import typer
from typer.testing import CliRunner

from optsvc.cli.init import init
from tests.objectives.reading.forms import csv


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs init in an empty folder. Returns what it printed and wrote."""
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(init)

    def run(*arguments, table=None):
        if table is not None:
            (tmp_path / "dam.csv").write_text(csv(table), encoding="utf-8")
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0
        return result.output, (tmp_path / "study.toml").read_text(encoding="utf-8")

    return run
