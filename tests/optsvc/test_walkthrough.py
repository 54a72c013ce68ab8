"""docs/walkthrough.md, run as it is written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd

from tests.optsvc.cli import optsvc

ROOT = Path(__file__).parents[2]


def test_the_commands_run_and_print_what_the_page_shows(tmp_path):
    page = (ROOT / "docs/walkthrough.md").read_text(encoding="utf-8")
    folder, printed = tmp_path, ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "toml":
            with (folder / "study.toml").open("a", encoding="utf-8") as study:
                study.write(block)
            continue
        for line in block.splitlines():
            if language == "text":
                pieces = (re.escape(piece.strip()) for piece in line.split("..."))
                assert re.search(".*".join(pieces), printed), printed
                continue
            program, *arguments = shlex.split(line, comments=True)
            if program == "cd":
                folder /= arguments[0]
            elif program == "python":
                script, *rest = arguments
                subprocess.run([sys.executable, ROOT / script, *rest], cwd=folder, check=True)
            else:
                assert program == "optsvc"
                status = re.search(r"# exit status (\d)", line)
                printed = optsvc(
                    *arguments, cwd=folder, check=int(status[1]) if status else 0
                ).stdout

    assert "gains a replacement" in printed
    folder = tmp_path / "walkthrough"
    for path in re.findall(r"`(results/[^`]+|[\w-]+\.(?:csv|toml))`", page):
        assert (folder / path).exists()
    forecast = pd.read_csv(folder / "forecast.csv")
    assert forecast["date"].iloc[[0, -1]].tolist() == ["2016-03-01", "2016-06-30"]
    assert forecast.eval("lower < predicted < upper").all()
