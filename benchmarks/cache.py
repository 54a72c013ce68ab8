"""Lets a stopped benchmark resume, but never with results of other code."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

PACKAGES = ("benchmarks", "objectives", "optsvc", "samplers")

T = TypeVar("T")


def source_digest() -> str:
    """Covers whole packages, since models and samplers are imported late and in other processes,
    and the versions of Python and of every installed library."""
    versions = sorted({f"{library.name} {library.version}" for library in distributions()})
    digest = hashlib.sha256(repr([sys.version, versions]).encode())
    for package in PACKAGES:
        folder = Path(find_spec(package).origin).parent
        for path in sorted(folder.rglob("*.py")):
            digest.update(repr([path.relative_to(folder).parts, path.read_bytes()]).encode())
    return digest.hexdigest()


class Cache:
    """Results under `out`, in a folder named after the code and the `inputs`.

    `inputs` are whatever else all the results depend on, such as a record's digest. Their `repr`
    must tell them apart.
    """

    def __init__(self, out: Path, *inputs: object) -> None:
        name = hashlib.sha256(repr([source_digest(), inputs]).encode()).hexdigest()
        self.folder = out / f"cache-{name[:16]}"
        self.folder.mkdir(parents=True, exist_ok=True)

    def file(self, name: str, write: Callable[[Path], object]) -> Path:
        """The file, written first unless an earlier run finished writing it."""
        path, unfinished = self.folder / name, self.folder / f"unfinished-{name}"
        if not path.exists():
            unfinished.unlink(missing_ok=True)
            write(unfinished)
            unfinished.replace(path)
        return path

    def value(self, key: str, compute: Callable[..., T], *arguments: object) -> T:
        """What `compute(*arguments)` returns. `key` must tell the arguments apart."""

        def write(path: Path) -> None:
            path.write_bytes(pickle.dumps(compute(*arguments)))

        return pickle.loads(self.file(f"{key}.pickle", write).read_bytes())
