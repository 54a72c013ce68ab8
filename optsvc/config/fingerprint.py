"""A digest of a Python object's code and values that is the same in every session.

A pickle will not do: it holds file names, line numbers, addresses and the order of sets.
"""

import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from optsvc.shadowing import SIBLING_PACKAGES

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
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
)


def fingerprint(value: Any, home: ModuleType | None) -> str:
    """Covers all that `value` refers to.

    What `home` or `__main__` defines counts as it is in memory. The user's other modules count as
    they are on disk, where a worker finds them. Installed libraries count by name alone.
    """
    return _Walk(home).digest(value).hex()


def is_users(module: ModuleType) -> bool:
    """Whether it comes from a file that is neither installed nor ours."""
    file = vars(module).get("__file__")
    if not file or module.__name__.partition(".")[0] in ("optsvc", *SIBLING_PACKAGES):
        return False
    return Path(file).is_file() and not any(map(Path(file).is_relative_to, _LIBRARY_FOLDERS))


class _Walk:
    def __init__(self, home: ModuleType | None) -> None:
        self._in_memory = (home, sys.modules["__main__"])
        # Each object is kept, so that no other takes its id.
        self._seen: dict[int, tuple[bytes, Any]] = {}

    def digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN:
            return ascii(value).encode()
        if type(value) in (bytes, bytearray):
            return hashlib.sha256(value).digest()
        if id(value) not in self._seen:
            self._seen[id(value)] = b"refers to itself", value
            total = hashlib.sha256(type(value).__name__.encode())
            for part in map(self.digest, self._parts(value)):
                total.update(b"%d:%b" % (len(part), part))
            self._seen[id(value)] = total.digest(), value
        return self._seen[id(value)][0]

    def _parts(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if type(value) in (list, tuple):
            return value
        if type(value) is dict:
            return sorted(map(self.digest, value.items()))
        if type(value) in (set, frozenset):
            return sorted(map(self.digest, value))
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
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _reduced(value: Any) -> list[Any]:
    """The object as pickle would take it apart."""
    reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
    parts = reducer(value) if reducer else value.__reduce_ex__(_PICKLE_PROTOCOL)
    if isinstance(parts, str):  # a global name, as of a function under `functools.cache`
        return [parts, getattr(value, "__wrapped__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in parts]
