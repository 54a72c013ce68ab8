"""Where the commands that use a saved model write."""

from collections.abc import Sequence
from pathlib import Path

from objectives.errors import InputError
from optsvc.out_folder import OUTPUTS, RESULT


def beside(model_folder: Path, name: str) -> Path:
    named = model_folder if model_folder.name not in ("", "..") else model_folder.resolve()
    return named.parent / name


def refuse_to_overwrite(path: Path, inputs: Sequence[Path]) -> None:
    """An earlier result of the same command may be replaced; an input or a search's may not."""
    if not path.exists():
        return
    if any(path.samefile(file) for file in inputs):
        raise InputError(f"{path} is one of the input files. Give another --out.")
    if path.name in OUTPUTS and path.with_name(RESULT).exists():
        raise InputError(f"{path} is a result of optsvc tune. Give another --out.")
