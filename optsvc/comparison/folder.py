"""The folder for a comparison's results, which must not overwrite another command's."""

import json
from pathlib import Path

from objectives.errors import InputError
from optsvc.out_folder import OUTPUTS, folder_name

FORMAT_VERSION = 1


def claim_folder(out: Path | None, name: str, command: str) -> Path:
    """Called before the runs, so that a bad `out` costs none of them."""
    folder = out or Path("runs", folder_name(name))
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder as --out.")
    mark = folder / f"{command}.json"
    taken = [folder / file for file in (*OUTPUTS, "curves.csv", "runs.csv")]
    if not mark.exists() and (path := next(filter(Path.exists, taken), None)):
        raise InputError(f"{path} was not written by optsvc {command}. Give another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    mark.write_text(json.dumps({"format": FORMAT_VERSION}) + "\n", encoding="utf-8")
    return folder
