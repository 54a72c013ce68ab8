"""Users' own objectives. Only a local command line or study file can name one."""

import hashlib
import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from objectives.errors import InputError, unknown


@dataclass(frozen=True)
class UserCode:
    path: Path
    function: str

    @classmethod
    def parse(cls, reference: str, folder: Path) -> Self:
        file, _, function = reference.rpartition(":")
        if not file.endswith(".py") or not function.isidentifier():
            raise InputError(f"write the objective as file.py:function, not '{reference}'.")
        path = (folder / Path(file).expanduser()).resolve()
        if not path.is_file():
            raise InputError(f"the objective's file {path} does not exist.")
        return cls(path, function)

    @property
    def label(self) -> str:
        return f"{self.path.name}:{self.function}"

    def digest(self) -> str:
        """The same for every copy of the file, whatever its line ends and comment lines."""
        lines = (line.rstrip() for line in self.path.read_bytes().splitlines())
        code = [line for line in lines if line and not line.lstrip().startswith(b"#")]
        return hashlib.sha256(b"\n".join([self.function.encode(), *code])).hexdigest()

    def load(self) -> Callable[..., Any]:
        return _load(self, self.digest())

    def _import(self) -> Callable[..., Any]:
        sys.path.append(str(self.path.parent))  # for the modules beside it
        name = self.path.stem if self.path.stem not in sys.modules else f"user_{self.path.stem}"
        spec: Any = importlib.util.spec_from_file_location(name, self.path)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot load {self.path}: {type(error).__name__}: {error}") from None
        functions = {key: value for key, value in vars(module).items() if callable(value)}
        if self.function not in functions:
            raise unknown(f"function in {self.path.name}:", self.function, functions)
        return functions[self.function]


@cache
def _load(code: UserCode, _digest: str) -> Callable[..., Any]:
    """Once for each content of the file, so that an edit is never served by the old function."""
    return code._import()
