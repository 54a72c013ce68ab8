"""Where the commands that use a saved model write. They replace only their own earlier results."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from objectives.errors import InputError
from objectives.reading.folders import table_files

_DOCUMENTS = (".csv", ".xlsx", ".xls", ".ods", ".tsv", ".txt", ".html", ".pdf")


def beside(model_folder: Path, name: str) -> Path:
    named = model_folder if model_folder.name not in ("", "..") else model_folder.resolve()
    return named.parent / name


def name_of(source: Path) -> str:
    """Of an input file or folder, or of the folder that a pattern starts from."""
    real = next(path for path in (source, *source.parents) if path.exists())
    return real.stem if real.is_file() else real.resolve().name


def check_is_folder(out: Path, instead: str = "a folder") -> None:
    if not out.is_dir() and (out.exists() or out.suffix.lower() in _DOCUMENTS):
        raise InputError(f"{out} names a file. Give {instead} as --out.")


def check_replaceable(path: Path, columns: Sequence[str], inputs: Sequence[Path]) -> None:
    """An earlier result is known by a header that starts with these columns. `*` is any text."""
    if not path.exists():
        return
    if any(file.exists() and path.samefile(file) for file in table_files(inputs)):
        raise InputError(f"{path} is one of the input files. Give another --out.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = file.readline().strip().replace('"', "").split(",")
    if len(header) < len(columns) or not all(map(fnmatchcase, header, columns)):
        raise not_ours(path)


def not_ours(path: Path) -> InputError:
    return InputError(f"{path} is no earlier result of this command. Give another --out.")
