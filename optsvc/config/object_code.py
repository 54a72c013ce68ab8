"""An objective, sampler or model given as a Python object, as from a notebook or a script."""

import functools
import io
import marshal
import pickle
import sys
from contextlib import ExitStack
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from objectives.errors import InputError
from optsvc.config.fingerprint import Fingerprint, is_users
from optsvc.config.pinning import remember_lines
from optsvc.config.user_code import UserCode, one_line

DIGEST_CHARACTERS = 8
_CACHED_FUNCTION = type(functools.cache(len))


class ObjectCode(UserCode):
    """Local workers get it pickled, through their pipe. The database gets its name and digest."""

    def __init__(self, value: Any, name: str | None = None) -> None:
        defined = value.func if isinstance(value, functools.partial) else value
        self.name = name or getattr(defined, "__name__", type(defined).__name__).strip("<>")
        self._value = value
        module = sys.modules.get(getattr(defined, "__module__", ""))
        home = module if module and is_users(module) else None
        try:
            self._pickled = _pickle(value, home)
            fingerprint = Fingerprint(value, home)
        except Exception as error:
            raise InputError(
                f"'{self.name}' cannot be sent to a worker process: {one_line(error)}. Create such "
                "objects inside it, or put it in a file and name it as FILE.py:NAME."
            ) from error
        self._digest, self._lines = fingerprint.digest, fingerprint.lines
        self.helpers, self.missing = fingerprint.imports.helpers, fingerprint.imports.missing

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_value": None}

    @property
    def label(self) -> str:
        return self.name

    @property
    def digest(self) -> str:
        return self._digest

    @property
    def name_suffix(self) -> str:
        """So that an edited cell starts a study of its own."""
        return f"-{self._digest[:DIGEST_CHARACTERS]}"

    def load(self) -> Any:
        if self._value is None:
            try:
                unpickler = pickle.Unpickler(io.BytesIO(self._pickled))
                self._value, definitions = unpickler.load(), unpickler.load()
            except Exception as error:
                raise InputError(f"a worker cannot load '{self.name}': {one_line(error)}") from None
            # `multiprocessing` sends a function to its pool by name, and looks that up here.
            vars(sys.modules["__main__"]).update(definitions)
            for file, lines in self._lines.items():
                remember_lines(file, lines)
        return self._value


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.definitions: dict[str, Any] = {}
        """The functions and classes of `__main__` that it has met, by name."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which tracebacks need
            return marshal.loads, (marshal.dumps(value),)
        name = value.__qualname__ if isinstance(value, FunctionType | type) else None
        if name and vars(sys.modules["__main__"]).get(name) is value:
            self.definitions[name] = value
        # Pickle sends a cached function by name, and a worker has no notebook to look it up in.
        if isinstance(value, _CACHED_FUNCTION) and value.__module__ == "__main__":
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _pickle(value: Any, home: ModuleType | None) -> bytes:
    """What `home` defines is sent as it is in memory, like what a notebook defines."""
    with ExitStack() as stack:
        if home and home.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(home)
            stack.callback(cloudpickle.unregister_pickle_by_value, home)
        file = io.BytesIO()
        pickler = _Pickler(file)
        pickler.dump(value)
        pickler.dump(dict(pickler.definitions))  # its memo makes them the very same objects
        return file.getvalue()
