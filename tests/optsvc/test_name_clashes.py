"""Users' files that are named like our packages, or like a library."""

import subprocess
import sys

import pytest

from objectives.errors import InputError
from optsvc.config.user_code import FileCode
from tests.optsvc.cli import optsvc

OWN = """
from objectives.errors import InputError
def loss(trial):
    return trial.suggest_float("x", 0, 1)
"""


def write(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text, encoding="utf-8")


def test_as_objective_and_plugin_in_the_current_folder_they_simply_work(tmp_path):
    write(
        tmp_path,
        objectives=OWN,
        samplers="from samplers import GASampler\nclass Mine(GASampler): ...",
    )
    search = (
        'objective = "objectives.py:loss"\nsampler = "samplers.py:Mine"\ndirection = "minimize"'
    )
    (tmp_path / "study.toml").write_text(f"[search]\n{search}", encoding="utf-8")
    assert "1/1 trials" in optsvc("tune", "study.toml", "--trials", 1, cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "main",
    [
        "from objectives import loss",
        "import objectives as own\ndef f(trial):\n    return own.loss(trial)",
        "from samplers import GASampler",
        "import between",
    ],
)
def test_as_a_helper_it_is_named(tmp_path, main):
    write(tmp_path, main=main, objectives=OWN, samplers="class GASampler: ...")
    write(tmp_path, between="from objectives import *")
    with pytest.raises(InputError, match=r"(objectives|samplers)\.py, but .* Rename yours"):
        FileCode.parse("main.py:f", tmp_path).load()


def test_beside_a_script_it_is_named(tmp_path):
    write(tmp_path, samplers="", script="from optsvc import tune")
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert "samplers.py hides optsvc's own package 'samplers'" in done.stderr.splitlines()[-1]


def test_a_file_named_like_a_library_can_import_that_library(tmp_path):
    write(tmp_path, sched="import sched\nf = sched.scheduler")
    assert FileCode.parse("sched.py:f", tmp_path).load().__module__ == "sched"
