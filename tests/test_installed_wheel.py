"""The examples, as a user has them: outside the checkout, with optsvc installed from a wheel."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.optsvc.browser import browser
from tests.optsvc.cli import PATIENCE, environment, optsvc

ROOT = Path(__file__).parents[1]
PACKAGES = ("optsvc", "objectives", "samplers")
SAMPLER = "differential_evolution.py:DifferentialEvolution"
BOOSTING, NETWORK = "gradient_boosting.py:GradientBoosting", "small_network.py:SmallNetwork"


def python(*arguments, cwd, env=None):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, env=environment(env), capture_output=True, text=True, timeout=PATIENCE
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment in which the wheel comes before the checkout."""
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source / package)
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, source)
    offline = "--no-deps", "--no-index", "--no-build-isolation"
    python("-m", "pip", "wheel", *offline, ".", cwd=source)
    python("-m", "pip", "install", *offline, "--target", site, *source.glob("*.whl"), cwd=site)
    return {"PYTHONPATH": str(site)}


@pytest.fixture
def folder(installed, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    for package in PACKAGES:
        origin = python(
            "-c", f"import {package}; print({package}.__file__)", cwd=tmp_path, env=installed
        )
        assert origin.startswith(installed["PYTHONPATH"])
    return tmp_path


def test_the_example_plug_ins_go_through_every_command(installed, folder):
    def run(*arguments, check=0):
        return optsvc(*arguments, cwd=folder, env=installed, check=check).stdout

    python("make_spreadsheet.py", cwd=folder, env=installed)
    run("init", "dam.csv")

    search = "tune", "study.toml", "--model", NETWORK, "--sampler", SAMPLER, "--trials", 3
    assert f"--plugin {folder / NETWORK}" in run(*search, "--detach")
    assert "Leaving out" in run("worker", "--exit-when-idle")
    served = run("worker", "--exit-when-idle", "--plugin", NETWORK, "--plugin", SAMPLER)
    assert served.count(": trial ") == 3 and "failed" not in served
    run(*search, "--out", "network")
    run("tune", "study.toml", "--model", BOOSTING, "--trials", 2, "--workers", 1, "--out", "trees")

    assert "--plugin" in run("check", "trees/model", "2016-01.csv", check=2)
    for name, model in ("network", NETWORK), ("trees", BOOSTING):
        assert json.loads((folder / name / "result.json").read_bytes())["test_r2"] > 0.95
        options = "--plugin", model, "--out", f"{name}-check"
        printed = run("check", f"{name}/model", "2016-01.csv", "2016-02.csv", *options, check=3)
        assert "Alert at Crest pendulum" in printed

    small = "study.toml", "--workers", 1, "--trials"
    run(
        "compare",
        *small,
        6,
        "--model",
        "hstt",
        "--samplers",
        SAMPLER,
        "--seeds",
        2,
        "--out",
        "rivals",
    )
    assert set(pd.read_csv(folder / "rivals/curves.csv")["sampler"]) == {SAMPLER, "random"}
    run("evaluate", *small, 1, "--models", f"{BOOSTING},{NETWORK}", "--out", "models")

    named = {
        "network": ["SmallNetwork", "DifferentialEvolution"],
        "trees": ["GradientBoosting"],
        "network-check": ["SmallNetwork", "Alert at Crest pendulum"],
        "trees-check": ["GradientBoosting"],
        "rivals": ["DifferentialEvolution"],
        "models": ["GradientBoosting", "SmallNetwork"],
    }
    with browser() as page:
        for name, texts in named.items():
            page.open(folder / name / "report.html")
            assert all(text in page.text for text in texts), name
            assert page.console_errors() == []


def test_the_example_notebook_runs_in_a_kernel(installed, folder):
    script = (
        "import nbclient, nbformat; notebook = nbformat.read('notebook.ipynb', 4); "
        "nbclient.execute(notebook); nbformat.write(notebook, 'ran.ipynb')"
    )
    python("-c", script, cwd=folder, env=installed)
    cells = json.loads((folder / "ran.ipynb").read_bytes())["cells"]
    shown = json.dumps([cell.get("outputs") for cell in cells])
    assert "<progress" in shown and "simulated-dam" in shown
    with browser() as page:
        page.open(next(folder.glob("runs/simulated-dam-*/report.html")))
        assert "hstt reaches a pooled R²" in page.text
