"""Users' own objectives, samplers and models. Only a local command or study file can name one."""

import importlib.util
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from objectives.errors import InputError, unknown
from optsvc.config.local_modules import Helpers, ImportSearch, Source, digest_of, imports_of
from optsvc.config.name_clashes import defined_names, refuse_name_clash
from optsvc.config.pinning import PinnedLoader, pinned


class UserCode(ABC):
    name: str
    helpers: Helpers
    """The user's own modules that it imports. Each is read once, and runs as it was read."""
    missing: set[str]
    """What it imports that cannot be found before it runs."""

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
    def helper_digests(self) -> dict[str, str]:
        return {name: self.helpers[name].digest for name in sorted(self.helpers)}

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
    helpers: Helpers = field(repr=False, hash=False)
    missing: set[str] = field(repr=False, hash=False)

    @classmethod
    def parse(cls, reference: str, folder: Path, kind: str = "objective") -> Self:
        file, _, name = reference.rpartition(":")
        if not file.endswith(".py") or not name.isidentifier():
            form = "file.py:function" if kind == "objective" else "file.py:Name"
            raise InputError(f"write the {kind} as {form}, not '{reference}'.")
        path = _existing(file, folder, kind)
        return cls(path, name, *_read(path))

    @classmethod
    def all_in(cls, file: str, folder: Path) -> list[Self]:
        """All that a file defines, without what it imports."""
        path = _existing(file, folder, "plug-in")
        read = _read(path)
        try:
            return [cls(path, name, *read) for name in sorted(defined_names(read[0]))]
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
        """Of the file alone, as release 0.1.0 stored it."""
        return digest_of(self.source, self.name)

    def load(self) -> Any:
        contents = vars(_run_file(Source(self.path, self.source), frozenset(self.helpers.items())))
        if self.name not in contents:
            known = [name for name, value in contents.items() if callable(value)]
            raise unknown(f"function or class in {self.path.name}:", self.name, known)
        return contents[self.name]


def _existing(file: str, folder: Path, kind: str) -> Path:
    path = (folder / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"the {kind}'s file {path} does not exist.")
    return path


def _read(path: Path) -> tuple[bytes, Helpers, set[str]]:
    source, search = path.read_bytes(), ImportSearch(path.parent)
    search.follow(imports_of(source))
    helpers = {name: each for name, each in search.helpers.items() if each.path != path}
    return source, helpers, search.missing


@cache
def _run_file(source: Source, helpers: frozenset[tuple[str, Source]]) -> ModuleType:
    path = source.path
    refuse_name_clash(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the modules beside it
    name = _module_name(path)
    loader = PinnedLoader(name, source)
    spec: Any = importlib.util.spec_from_file_location(name, path, loader=loader)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        with pinned(dict(helpers)):
            loader.exec_module(module)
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
