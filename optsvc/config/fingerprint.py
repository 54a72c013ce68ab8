"""A digest of a Python object's code and values that is the same in every session.

A pickle will not do: it holds file names, line numbers, addresses and the order of sets.
"""

import dis
import hashlib
import linecache
import sys
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from optsvc.config.local_modules import OUR_PACKAGES, ImportSearch, absolute_names, is_installed

_PICKLE_PROTOCOL = 4
_HEAP_TYPE = 1 << 9
_PLAIN = (type(None), bool, int, float, complex, str, type(...), type(NotImplemented))
_CODE_FIELDS = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_exceptiontable"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount"),
)
_CLASS_BOOKKEEPING = {
    *("__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    "_abc_impl",
}


def is_users(module: ModuleType) -> bool:
    """Whether it comes from a file that is neither installed nor ours."""
    file = vars(module).get("__file__")
    if not file or module.__name__.partition(".")[0] in OUR_PACKAGES:
        return False
    return Path(file).is_file() and not is_installed(Path(file))


class Fingerprint:
    """Covers all that `value` refers to or imports.

    What `home` or `__main__` defines counts as it is in memory. The user's other modules count as
    they are on disk, from where a worker gets them. Installed libraries count by name alone.
    """

    def __init__(self, value: Any, home: ModuleType | None) -> None:
        self.imports = ImportSearch()
        self.lines: dict[str, list[str]] = {}
        """The text of each file or cell whose functions count as they are in memory."""
        self._in_memory = (home, sys.modules["__main__"])
        # Each object is kept, so that no other takes its id.
        self._seen: dict[int, tuple[bytes, Any]] = {}
        own = self._digest(value)
        helpers = {name: source.digest for name, source in self.imports.helpers.items()}
        self.digest = self._digest((own, helpers)).hex()

    def _digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN:
            return ascii(value).encode()
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).digest()
        if id(value) not in self._seen:
            self._seen[id(value)] = b"refers to itself", value
            total = hashlib.sha256(type(value).__name__.encode())
            for part in map(self._digest, self._parts(value)):
                total.update(b"%d:%b" % (len(part), part))
            self._seen[id(value)] = total.digest(), value
        return self._seen[id(value)][0]

    def _parts(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if type(value) in (list, tuple):
            return value
        if type(value) is dict:
            return sorted(map(self._digest, value.items()))
        if type(value) in (set, frozenset):
            return sorted(map(self._digest, value))
        if isinstance(value, CodeType):
            return [getattr(value, name) for name in _CODE_FIELDS]
        if isinstance(value, ModuleType):
            return self._module_parts(value)
        if isinstance(value, FunctionType | type):
            return self._definition_parts(value)
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return str(value.dtype), value.shape, value.tobytes()
        if torch and isinstance(value, torch.Tensor) and value.layout == torch.strided:
            flat = value.detach().cpu().contiguous().reshape(-1)  # its pickle holds an address
            return str(value.dtype), tuple(value.shape), flat.view(torch.uint8).numpy()
        return _reduced(value)

    def _module_parts(self, module: ModuleType) -> Iterator[Any]:
        yield module.__name__
        if is_users(module):
            self.imports.follow([module.__name__])
            if module.__name__ not in self.imports.helpers:  # it was loaded by its path
                yield Path(str(module.__file__)).read_bytes()
            for value in list(vars(module).values()):
                used = _module_of(value) if isinstance(value, FunctionType | type) else value
                if isinstance(used, ModuleType) and is_users(used):
                    yield used

    def _definition_parts(self, value: FunctionType | type) -> Iterator[Any]:
        yield value.__name__
        if (module := _module_of(value)) not in self._in_memory and _is_importable(value):
            yield from (value.__qualname__, module)
        elif isinstance(value, type):
            yield value.__bases__
            yield {key: own for key, own in vars(value).items() if key not in _CLASS_BOOKKEEPING}
        else:
            code, known = value.__code__, value.__globals__
            self.imports.follow(_imported_names(code, known.get("__package__") or ""))
            self.lines[code.co_filename] = linecache.getlines(code.co_filename)
            yield from (code, value.__defaults__, value.__kwdefaults__, vars(value))
            yield {name: known[name] for name in _global_names(code) if name in known}
            for cell in value.__closure__ or ():
                try:
                    yield cell.cell_contents
                except ValueError:  # a variable that has no value yet
                    yield None


def _module_of(value: FunctionType | type) -> ModuleType | None:
    return sys.modules.get(value.__module__)


def _is_importable(value: FunctionType | type) -> bool:
    if isinstance(value, type) and not value.__flags__ & _HEAP_TYPE:
        return True  # one of the interpreter's own, which may have no public name
    try:
        return resolve_name(f"{value.__module__}:{value.__qualname__}") is value
    except (AttributeError, ImportError, ValueError):
        return False


def _global_names(code: CodeType) -> Iterator[str]:
    """Not `co_names`, which has attributes too: `trial.study` must not cover a global `study`."""
    return (i.argval for i in _instructions(code) if i.opname in ("LOAD_GLOBAL", "LOAD_NAME"))


def _imported_names(code: CodeType, package: str) -> Iterator[str]:
    """An import follows the two constants that hold its level and its list of names."""
    steps = [each for each in _instructions(code) if each.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield from absolute_names(step.argval, names.argval or (), level.argval, package)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _reduced(value: Any) -> list[Any]:
    """The object as pickle would take it apart."""
    reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
    parts = reducer(value) if reducer else value.__reduce_ex__(_PICKLE_PROTOCOL)
    if isinstance(parts, str):  # a global name, as of a function under `functools.cache`
        return [parts, getattr(value, "__wrapped__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in parts]
