"""Finding a user's file that Python would import in place of one of our packages.

It imports neither of them, so that it works when they are hidden.
"""

from importlib.util import find_spec
from pathlib import Path

SIBLING_PACKAGES = ("objectives", "samplers")
OUR_FOLDER = Path(__file__).resolve().parents[1]


def shadowing_file() -> Path | None:
    for package in SIBLING_PACKAGES:
        spec = find_spec(package)
        if spec and spec.origin:
            path = Path(spec.origin).resolve()
            if path.parent != OUR_FOLDER / package:
                return path.parent if spec.submodule_search_locations else path
    return None


def refuse_shadowing() -> None:
    if path := shadowing_file():
        raise ImportError(
            f"{path} hides optsvc's own package '{path.stem}'. Rename it, say to my_{path.name}, "
            "and start Python again."
        )
