"""The folder for a comparison's results. Nothing in it is overwritten but its own files."""

import json
from collections.abc import Sequence
from pathlib import Path

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.problems import Problem
from optsvc.results.out_folder import OUTPUTS, existing, folder_name, move_aside, read_mark

FORMAT_VERSION = 1


def claim_comparison_folder(
    out: Path | None, name: str, command: str, problems: Sequence[Problem], reporter: Reporter
) -> Path:
    """Called before the runs, so that a bad `out` costs none of them.

    A comparison may grow by seeds, samplers or models. Any other's results are moved aside.
    """
    folder = out or Path("runs", folder_name(name))
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder as --out.")
    mark = folder / f"{command}.json"
    files = (mark.name, *OUTPUTS, "curves.csv", "runs.csv")
    earlier, taken = read_mark(mark, "studies"), existing(folder, files)
    if taken and not earlier:
        raise InputError(f"{taken[0]} was not written by optsvc {command}. Give another --out.")
    studies = {problem.spec.name: problem.identity for problem in problems}
    if earlier and len(taken) > 1 and not earlier["studies"].items() <= studies.items():
        move_aside(folder, earlier["name"], files, reporter)
    folder.mkdir(parents=True, exist_ok=True)
    content = {"format": FORMAT_VERSION, "name": name, "studies": studies}
    mark.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    return folder
