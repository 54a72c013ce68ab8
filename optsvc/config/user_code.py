"""Users' own objectives, samplers and models. Only a local command or study file can name one."""

import hashlib
import importlib.util
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from objectives.errors import InputError, unknown
from optsvc.config.name_clashes import defined_names, refuse_name_clash


class UserCode(ABC):
    name: str

    @property
    @abstractmethod
    def label(self) -> str:
        """What the database and the reports call it."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """Changes when the code does."""

    @abstractmethod
    def load(self) -> Any: ...

    @property
    def name_suffix(self) -> str:
        """What follows it in a study's name."""
        return ""

    @property
    def reference(self) -> str | None:
        """How another command on this machine names it, if one can."""
        return None


def names_a_file(text: str) -> bool:
    return ".py:" in text or text.endswith(".py")


@dataclass(frozen=True)
class FileCode(UserCode):
    """`FILE.py:NAME`. The file is read once, so that what runs is what the digest covers."""

    path: Path
    name: str
    source: bytes = field(repr=False)

    @classmethod
    def parse(cls, reference: str, folder: Path, kind: str = "objective") -> Self:
        file, _, name = reference.rpartition(":")
        if not file.endswith(".py") or not name.isidentifier():
            form = "file.py:function" if kind == "objective" else "file.py:Name"
            raise InputError(f"write the {kind} as {form}, not '{reference}'.")
        path = _existing(file, folder, kind)
        return cls(path, name, path.read_bytes())

    @classmethod
    def all_in(cls, file: str, folder: Path) -> list[Self]:
        """All that a file defines, without what it imports."""
        path = _existing(file, folder, "plug-in")
        source = path.read_bytes()
        try:
            return [cls(path, name, source) for name in sorted(defined_names(source))]
        except SyntaxError as error:
            raise _cannot_load(path, error) from None

    @property
    def label(self) -> str:
        return f"{self.path.name}:{self.name}"

    @property
    def reference(self) -> str:
        return f"{self.path}:{self.name}"

    @property
    def digest(self) -> str:
        """The same for every copy of the file, whatever its line ends and comment lines."""
        lines = (line.rstrip() for line in self.source.splitlines())
        code = [line for line in lines if line and not line.lstrip().startswith(b"#")]
        return hashlib.sha256(b"\n".join([self.name.encode(), *code])).hexdigest()

    def load(self) -> Any:
        contents = vars(_run_file(self.path, self.source))
        if self.name not in contents:
            known = [name for name, value in contents.items() if callable(value)]
            raise unknown(f"function or class in {self.path.name}:", self.name, known)
        return contents[self.name]


def _existing(file: str, folder: Path, kind: str) -> Path:
    path = (folder / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"the {kind}'s file {path} does not exist.")
    return path


@cache
def _run_file(path: Path, source: bytes) -> ModuleType:
    refuse_name_clash(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules beside it
    name = _module_name(path)
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise _cannot_load(path, error) from error
    return module


def _module_name(path: Path) -> str:
    """The file's own name, unless that would hide another module, as `catboost.py` would."""
    is_free = path.stem.isidentifier() and path.stem not in sys.modules
    found = importlib.util.find_spec(path.stem) if is_free else None
    return path.stem if found and found.origin == str(path) else f"user_{path.stem}"


def _cannot_load(path: Path, error: BaseException) -> InputError:
    return InputError(f"cannot load {path}: {one_line(error)}")


def one_line(error: BaseException) -> str:
    """An error of a user's code, for a message of ours."""
    return " ".join(f"{type(error).__name__}: {error}".split())
