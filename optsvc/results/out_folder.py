"""The folder for a study's results. Nothing in it is overwritten but that study's own files."""

import itertools
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from objectives.errors import InputError
from optsvc.events import Reporter

RESULT = "result.json"
OUTPUTS = (RESULT, "trials.csv", "predictions.csv", "model", "report.html", "figures", "tables")


def folder_name(study: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", study).strip(".").encode()[:200].decode(errors="ignore") or "_"


def check_folder(out: Path) -> None:
    """Refuse now what would be refused after the search."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a folder as --out.")
    if (taken := existing(out, OUTPUTS)) and not _result_in(out):
        raise InputError(f"{taken[0]} was not written by optsvc tune. Give another --out.")
    out.mkdir(parents=True, exist_ok=True)


def claim_folder(out: Path | None, study: str, uid: str, reporter: Reporter) -> Path:
    """The given folder, with any other study's results moved aside; or one of this study's own."""
    if out is None:
        options = _numbered(Path("runs") / folder_name(study))
        out = next(p for p in options if not p.exists() or _result_in(p).get("study_uid") == uid)
    check_folder(out)
    if (other := _result_in(out)) and other["study_uid"] != uid:
        move_aside(out, str(other.get("study")), OUTPUTS, reporter)
    return out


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


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """A folder whose files replace those of `out` only when all have been written."""
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=out) as name:
        yield Path(name)
        files = [path for path in Path(name).rglob("*") if path.is_file()]
        for file in sorted(files, key=lambda path: path.name != RESULT):
            target = out / file.relative_to(name)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_name(f"{path.name}-{number}") for number in itertools.count(2))


def _result_in(out: Path) -> dict[str, Any]:
    return read_mark(out / RESULT, "study_uid")
