"""A model's form on disk: JSON and plain arrays, so that opening one runs no code."""

import hashlib
import json
from datetime import date
from pathlib import Path

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from objectives.errors import InputError
from objectives.model import Params, State
from objectives.reading import DataSettings
from objectives.record import Record
from objectives.screening.faults import Fault

FORMAT_VERSION = 2
DESCRIPTION, ARRAYS, RECORD = "model.json", "arrays.safetensors", "record.safetensors"


class StoredSetup(BaseModel, from_attributes=True):
    horizon: int
    history: bool
    seed: int = 0


class OwnPeriod(BaseModel):
    """Of a point that has a simple model of its own."""

    params: Params
    held_out_from: int
    """The row from which its bands were measured."""
    departs: bool = False
    """Whether its last readings were not fitted, since they depart from the earlier ones."""


class Description(BaseModel):
    model: str
    params: Params
    setup: StoredSetup
    fitted_rows: int
    data: DataSettings | None
    faults: tuple[Fault, ...] | None = None
    """None where the history was not screened, as in every folder of version 1."""
    only_declared: bool = False
    variants: dict[str, str] = {}
    """The model that each variant uses. `params` already hold its options."""
    plugins: tuple[str, ...] = ()
    """The models in it that are not built in."""
    searched_points: tuple[str, ...] | None = None
    """The points that `model` was fitted on, if not all of the record's."""
    own_periods: dict[str, OwnPeriod] = {}
    own_fitted_rows: dict[str, int] = {}
    left_out: dict[str, str] = {}
    silent_since: dict[str, date] = {}


def write(folder: Path, description: Description, arrays: State, record: Record) -> None:
    plain = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    files = {ARRAYS: safetensors.numpy.save(plain), RECORD: record.to_bytes()}
    header = {"format": FORMAT_VERSION} | description.model_dump(mode="json")
    header["sha256"] = _checksums(header, files)
    files[DESCRIPTION] = _as_json(header)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        _replace(folder / name, content)


def read(folder: Path) -> tuple[Description, State, Record]:
    """The record is the one last kept, if any, with the units and events that `data` has now."""
    header = _read_header(folder)
    files = {name: _read_file(folder / name) for name in (ARRAYS, RECORD)}
    for name, checksum in _checksums(header, files).items():
        if header["sha256"].get(name) != checksum:
            raise _damaged(folder / name, "has changed since the model was saved")
    kept = _kept_path(folder, header)
    if kept.exists():
        content = kept.read_bytes()
        files[RECORD] = content[32:]
        if hashlib.sha256(files[RECORD]).digest() != content[:32]:
            raise InputError(f"{kept} is damaged. Delete it, and give the files kept in it again.")
    try:
        description = Description(**header)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{folder / DESCRIPTION}, {where}: {first['msg'].removeprefix('Value error, ')}"
        ) from None
    record = Record.from_bytes(files[RECORD])
    if description.data:
        record = description.data.applied_to(record)
    return description, safetensors.numpy.load(files[ARRAYS]), record


def write_data(folder: Path, data: DataSettings) -> None:
    """Replace the one part of a model that may change."""
    header = _read_header(folder) | {"data": data.model_dump(mode="json")}
    _replace(folder / DESCRIPTION, _as_json(header))


def _as_json(header: dict) -> bytes:
    return json.dumps(header, indent=2, ensure_ascii=False).encode()


def saved_record(folder: Path) -> Record:
    """The record as it was when the model was saved, whatever has been kept since."""
    return Record.from_bytes(_read_file(folder / RECORD))


def keep(folder: Path, record: Record) -> None:
    """Store a longer record beside the model. The files of the model itself stay as they are."""
    content = record.to_bytes()
    _replace(_kept_path(folder, _read_header(folder)), hashlib.sha256(content).digest() + content)


def _kept_path(folder: Path, header: dict) -> Path:
    # Named after the record it continues, so that another dam's model saved here ignores it.
    return folder / f"kept-{header['sha256'][RECORD][:12]}.record"


def _read_header(folder: Path) -> dict:
    path = folder / DESCRIPTION
    if not path.is_file():
        inner = folder / "model"
        hint = "Give the folder named model that optsvc tune writes."
        if (inner / DESCRIPTION).is_file():
            hint = f"Did you mean {inner}?"
        problem = "is not a model folder" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {problem}. {hint}")
    try:
        header = json.loads(path.read_bytes())
        newer = header["format"] > FORMAT_VERSION
        if not newer:
            header["sha256"][RECORD]
    except (ValueError, KeyError, TypeError):
        raise _damaged(path, "does not describe an optsvc model") from None
    if newer:
        raise InputError(f"{folder} was saved by a newer optsvc. Upgrade to open it.")
    return header


def _read_file(path: Path) -> bytes:
    if not path.is_file():
        raise _damaged(path, "is missing")
    return path.read_bytes()


def _checksums(header: dict, files: dict[str, bytes]) -> dict[str, str]:
    """`data` is left out, so that a user can follow a change in the form of the files."""
    fixed = {key: value for key, value in header.items() if key not in ("data", "sha256")}
    contents = files | {DESCRIPTION: json.dumps(fixed, sort_keys=True).encode()}
    return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}


def _damaged(path: Path, problem: str) -> InputError:
    return InputError(f"{path} {problem}. Restore the folder from a copy, or tune again.")


def _replace(path: Path, content: bytes) -> None:
    """A crash leaves the old file or the new one, never half of either."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
