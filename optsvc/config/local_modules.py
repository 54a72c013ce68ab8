"""The user's own modules that some code imports, found and read without running any of them."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path

from optsvc.shadowing import SIBLING_PACKAGES

OUR_PACKAGES = ("optsvc", *SIBLING_PACKAGES)
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
)
_LIBRARY_NAMES = {"site-packages", "dist-packages"}
"""A cluster's environment modules put such folders on PYTHONPATH."""
_IMPORTING_CALLS = ("import_module", "__import__")


@dataclass(frozen=True)
class Source:
    """A file as it was when it was read."""

    path: Path
    text: bytes = field(repr=False)

    @property
    def digest(self) -> str:
        return digest_of(self.text)


Helpers = dict[str, Source]
"""By the name of the module."""


def digest_of(text: bytes, *first: str) -> str:
    """The same for every copy of a file, whatever its line ends and comment lines."""
    lines = (line.rstrip() for line in text.splitlines())
    code = [line for line in lines if line and not line.lstrip().startswith(b"#")]
    return hashlib.sha256(b"\n".join([*map(str.encode, first), *code])).hexdigest()


def is_installed(file: Path) -> bool:
    return bool(_LIBRARY_NAMES.intersection(file.parts)) or any(
        map(file.is_relative_to, _LIBRARY_FOLDERS)
    )


def imports_of(text: bytes, package: str = "") -> set[str]:
    """Dotted names, also from inside functions: `from a.b import c` gives `a.b.c`."""
    with suppress(SyntaxError, ValueError):  # running the file reports it
        return set(imports_in(ast.parse(text), package))
    return set()


def imports_in(tree: ast.AST, package: str = "") -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = [alias.name for alias in node.names]
            yield from absolute_names(node.module or "", names, node.level, package)
        elif isinstance(node, ast.Call) and node.args:
            called = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            name = node.args[0].value if isinstance(node.args[0], ast.Constant) else None
            if called in _IMPORTING_CALLS and isinstance(name, str):
                yield from absolute_names(name, [], 0, package)


def absolute_names(module: str, names: Iterable[str], level: int, package: str) -> list[str]:
    """What `from ..module import names` may import, in a module of this package."""
    with suppress(ImportError):
        whole = resolve_name("." * level + module, package)
        return [f"{whole}.{name}" for name in names] or [whole]
    return []


class ImportSearch:
    """Follows imports through the user's modules.

    Those are the modules in `folder`, and all that Python finds outside installed packages.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.helpers: Helpers = {}
        self.missing: set[str] = set()
        """Imports that cannot be found yet. The code may extend `sys.path` before it makes them."""
        self._folder = folder
        self._specs: dict[str, ModuleSpec | None] = {}

    def follow(self, names: Iterable[str]) -> None:
        for name in names:
            self._visit(name)
            if self._specs[name.partition(".")[0]] is None:
                self.missing.add(name)

    def _visit(self, name: str) -> ModuleSpec | None:
        package = name.rpartition(".")[0]
        parent = self._visit(package) if package and name not in self._specs else None
        if name not in self._specs:
            spec = self._specs[name] = _within(parent, name) if package else self._top_level(name)
            if spec and (file := self._users_file(spec)):
                source = self.helpers[name] = Source(file, file.read_bytes())
                is_package = spec.submodule_search_locations is not None
                self.follow(imports_of(source.text, name if is_package else package))
        return self._specs[name]

    def _top_level(self, name: str) -> ModuleSpec | None:
        if not name.isidentifier():
            return None
        finders = (each for each in sys.meta_path if not getattr(each, "is_pinning", False))
        found = next(filter(None, (each.find_spec(name, None) for each in finders)), None)
        if not self._folder or (found and found.origin and not self._users_file(found)):
            return found
        beside = PathFinder.find_spec(name, [str(self._folder)])
        return beside if beside and (beside.origin or not found) else found

    def _users_file(self, spec: ModuleSpec) -> Path | None:
        file = Path(spec.origin or "")
        if file.suffix != ".py" or spec.name.partition(".")[0] in OUR_PACKAGES:
            return None
        root = file.parents[spec.name.count(".") + (file.stem == "__init__")]
        if root == self._folder:
            return file
        # `pip install --target` marks its folder with the packages' metadata.
        is_library = is_installed(file) or any(root.glob("*.dist-info"))
        return file if file.is_file() and not is_library else None


def _within(package: ModuleSpec | None, name: str) -> ModuleSpec | None:
    """Asked for by its last name, since Python looks a namespace's parent up among the imported."""
    if not package or package.submodule_search_locations is None:
        return None
    folders = package.submodule_search_locations
    spec = PathFinder.find_spec(name.rpartition(".")[2], list(folders))
    if spec:
        spec.name = name
    return spec
