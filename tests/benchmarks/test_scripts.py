"""The benchmarks reach deep into the product, so a renamed module would break them unseen."""

import runpy
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "benchmarks"
SCRIPTS = [path.stem for path in sorted(FOLDER.glob("*.py")) if b"__main__" in path.read_bytes()]


@pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")
@pytest.mark.parametrize("name", SCRIPTS)
def test_a_benchmark_starts_and_says_how_to_run_it(name, monkeypatch, capsys):
    if name.startswith("samplers_"):
        pytest.importorskip("ioh", reason="needs the benchmarks extra")
    monkeypatch.setattr(sys, "argv", [name, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_module(f"benchmarks.{name}", run_name="__main__")
    assert f"python -m benchmarks.{name}" in " ".join(capsys.readouterr().out.split())
