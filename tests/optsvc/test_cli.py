import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from optsvc.cli import app

ROOT = Path(__file__).parents[2]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "optsvc", "--help"]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "typer" in imported and "tune" in shown.stdout
    assert not imported & {"torch", "pandas", "numpy", "optuna"}


def test_the_version():
    assert CliRunner().invoke(app, ["--version"]).output == f"optsvc {version('optsvc')}\n"


@pytest.mark.parametrize("page", ["README.md", "docs/architecture.md", "docs/samplers.md"])
def test_the_python_examples_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPTSVC_STORAGE", raising=False)
    text = (ROOT / page).read_text(encoding="utf-8")
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    assert {trial.state.name for trial in names["study"].trials} == {"COMPLETE"}


def test_an_address_in_the_wrong_place_is_not_quoted():
    command = [sys.executable, "-m", "optsvc", "dashboard", "postgresql://me:s3cret@127.0.0.1/db"]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert shown.returncode == 2 and "after --storage" in shown.stderr
    assert "s3cret" not in shown.stdout + shown.stderr
