"""Where the commands that use a saved model write. They replace only their own earlier results."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from objectives.errors import InputError

_DOCUMENTS = (".csv", ".xlsx", ".xls", ".ods", ".tsv", ".txt", ".html", ".pdf")


def beside(model_folder: Path, name: str) -> Path:
    named = model_folder if model_folder.name not in ("", "..") else model_folder.resolve()
    return named.parent / name


def check_is_folder(out: Path, instead: str = "a folder") -> None:
    if not out.is_dir() and (out.exists() or out.suffix.lower() in _DOCUMENTS):
        raise InputError(f"{out} names a file. Give {instead} as --out.")


def check_replaceable(path: Path, columns: Sequence[str], inputs: Sequence[Path]) -> None:
    """An earlier result is known by a header that starts with these columns. `*` is any text."""
    if not path.exists():
        return
    if any(path.samefile(file) for file in inputs):
        raise InputError(f"{path} is one of the input files. Give another --out.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = file.readline().strip().replace('"', "").split(",")
    if len(header) < len(columns) or not all(map(fnmatchcase, header, columns)):
        raise not_ours(path)


def not_ours(path: Path) -> InputError:
    return InputError(f"{path} is no earlier result of this command. Give another --out.")
