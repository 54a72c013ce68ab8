"""Importing the user's modules as they were read, whatever has happened to their files since."""

import linecache
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from types import CodeType
from typing import Any

from optsvc.config.local_modules import Helpers, Source


@contextmanager
def pinned(helpers: Helpers) -> Iterator[None]:
    """Only in the block, so that a notebook's own later imports read the files."""
    loaders = {name: getattr(sys.modules.get(name), "__loader__", None) for name in helpers}
    earlier = {name: own.source for name, own in loaders.items() if isinstance(own, PinnedLoader)}
    if any(source != helpers[name] for name, source in earlier.items()):
        # An earlier call in this process had others. Its unchanged ones refer to the changed.
        packages = {name.partition(".")[0] for name in earlier}
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            del sys.modules[name]
    finder = _Finder(helpers)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


def remember_lines(file: str, lines: list[str]) -> None:
    """For tracebacks. Without a time, Python does not read the file again."""
    linecache.cache[file] = sum(map(len, lines)), None, lines, file


class PinnedLoader(SourceFileLoader):
    def __init__(self, name: str, source: Source) -> None:
        super().__init__(name, str(source.path))
        self.source = source

    def get_code(self, _name: str | None) -> CodeType:
        code = compile(self.source.text, self.path, "exec", dont_inherit=True)
        remember_lines(self.path, decode_source(self.source.text).splitlines(keepends=True))
        return code


class _Finder:
    is_pinning = True

    def __init__(self, helpers: Helpers) -> None:
        self._helpers = helpers

    def find_spec(self, name: str, _path: Any, _target: Any = None, /) -> ModuleSpec | None:
        if source := self._helpers.get(name):
            return spec_from_file_location(name, source.path, loader=PinnedLoader(name, source))
        return None
