"""A user's module that has the name of one of our packages cannot be imported beside them."""

import ast
import symtable
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from objectives.errors import InputError
from optsvc.config.local_modules import imports_in
from optsvc.shadowing import OUR_FOLDER, SIBLING_PACKAGES


def defined_names(source: bytes) -> set[str]:
    """A module's functions, classes and variables, found without running it."""
    symbols = symtable.symtable(source, "<file>", "exec").get_symbols()  # type: ignore[arg-type]
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned()}


def refuse_name_clash(path: Path) -> None:
    """Refuse a file that, itself or through its helpers, imports from such a module.

    The import would reach our package: it would fail, or quietly give something of ours.
    """
    folder = path.parent
    if folder == OUR_FOLDER:
        return
    with suppress(SyntaxError):  # running the file reports it
        for package in SIBLING_PACKAGES:
            for own in folder / f"{package}.py", folder / package:
                if offered := _offered_by(own):
                    for file, tree in _with_helpers(path, set()):
                        if file != own and _taken_from(package, tree) & {"*", *offered}:
                            raise InputError(
                                f"{file.name} imports from {own}, but '{package}' is also a "
                                f"package of optsvc, which hides it. Rename yours, say to "
                                f"my_{own.name}."
                            )


def _offered_by(own: Path) -> set[str]:
    if own.is_dir():
        modules = {path.stem for path in own.glob("*.py")} - {"__init__"}
        return modules | _offered_by(own / "__init__.py")
    return defined_names(own.read_bytes()) if own.is_file() else set()


def _with_helpers(file: Path, seen: set[Path]) -> Iterator[tuple[Path, ast.AST]]:
    seen.add(file)
    tree = ast.parse(file.read_bytes())
    yield file, tree
    for module in {name.partition(".")[0] for name in imports_in(tree)} - set(SIBLING_PACKAGES):
        helper = file.with_name(f"{module}.py")
        if helper.is_file() and helper not in seen:
            yield from _with_helpers(helper, seen)


def _taken_from(package: str, tree: ast.AST) -> set[str]:
    """The names that a file imports from a package, or reads as its attributes."""
    nodes = list(ast.walk(tree))
    aliases = {n.asname or n.name for n in nodes if isinstance(n, ast.alias) and n.name == package}
    attributes = (node for node in nodes if isinstance(node, ast.Attribute))
    read = {node.attr for node in attributes if getattr(node.value, "id", None) in aliases}
    return read | {
        name.split(".")[1] for name in imports_in(tree) if name.startswith(f"{package}.")
    }
