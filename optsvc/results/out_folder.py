"""The folder for a study's results. Nothing in it is overwritten but that study's own files."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from objectives.errors import InputError
from optsvc.events import Reporter
from optsvc.results.staging import READY, settled, staging

RESULT = "result.json"
PARETO = "pareto.csv"
ARTIFACTS = "best_artifacts"
OUTPUTS = (
    RESULT,
    "trials.csv",
    PARETO,
    "predictions.csv",
    "model",
    "report.html",
    "figures",
    "tables",
    ARTIFACTS,
)


def folder_name(study: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", study).strip(".").encode()[:200].decode(errors="ignore") or "_"


def check_folder(out: Path) -> None:
    """Refuse now what would be refused after the search."""
    with held(out):
        _earlier_result(out)


def default_folder(study: str, uid: str) -> Path:
    """One under `runs/` that is empty or this study's own."""

    def is_free(path: Path) -> bool:
        owners = [_result_in(each).get("study_uid") for each in (path / READY, path)]
        return uid in owners or not (path.is_file() or any(owners) or any(path.glob("[!.]*")))

    return next(filter(is_free, _numbered(Path("runs") / folder_name(study))))


def writing_results(out: Path, uid: str, reporter: Reporter) -> AbstractContextManager[Path]:
    """A folder to write a study's results to. Any other study's are moved aside for them."""

    def make_room() -> None:
        if (other := _earlier_result(out)) and other["study_uid"] != uid:
            move_aside(out, str(other.get("study")), OUTPUTS, reporter)
        for name in other.get("artifacts", ()):  # the best trial may be another now
            path = out.joinpath(ARTIFACTS, *map(folder_name, name.split("/")))
            path.unlink(missing_ok=True)
            if "/" in name:
                with suppress(OSError):  # it holds more
                    path.parent.rmdir()

    return staging(out, make_room)


def held(out: Path) -> AbstractContextManager[None]:
    """Create the folder, and keep other commands from changing it in the block."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder as --out.")
    out.mkdir(parents=True, exist_ok=True)
    return settled(out)


def move_aside(out: Path, owner: str, names: Sequence[str], reporter: Reporter) -> None:
    """The first name marks whose the others are, so it moves last."""
    options = _numbered(out / "earlier" / folder_name(owner))
    aside = next(path for path in options if not path.exists())
    aside.mkdir(parents=True)
    for path in reversed(existing(out, names)):
        path.rename(aside / path.name)
    reporter.note(f"The results of {owner} have moved to {aside}.")


def existing(out: Path, names: Sequence[str]) -> list[Path]:
    return [out / name for name in names if (out / name).exists()]


def read_mark(path: Path, key: str) -> dict[str, Any]:
    """A JSON file that optsvc wrote, known by its key. Anything else is empty."""
    try:
        mark = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return mark if isinstance(mark, dict) and key in mark else {}


def _earlier_result(out: Path) -> dict[str, Any]:
    if not (result := _result_in(out)) and (taken := existing(out, OUTPUTS)):
        raise InputError(f"{taken[0]} was not written by optsvc tune. Give another --out.")
    return result


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_name(f"{path.name}-{number}") for number in itertools.count(2))


def _result_in(out: Path) -> dict[str, Any]:
    return read_mark(out / RESULT, "study_uid")
