"""Values that are written with their unit, as `1056.4 m`."""

import re

import numpy as np

from objectives.names import name_key, unit_of
from objectives.reading.grid import TOP
from objectives.reading.numbers import is_number

_WITH_UNIT = re.compile(r"([-+−]?\d[\d.,]*)\s*([^\d\s.,\-kK].*|k\w.*)")


def without_unit(cells: np.ndarray, stated: str) -> tuple[np.ndarray, str] | None:
    """The bare cells and their unit, if every value has one and the header states no other.

    A letter after some values only may be a flag, so those stay text.
    """
    first = next((x for x in cells[:TOP] if is_number(x) or re.search(r"\d", str(x))), "")
    model = _WITH_UNIT.fullmatch(str(first))
    if not model or not (unit := unit_of(model[2])) or stated not in ("", unit):
        return None
    if any(map(is_number, cells)):
        return None
    matches = (_WITH_UNIT.fullmatch(str(cell)) for cell in cells)
    bare = [
        match[1] if match and name_key(match[2]) == unit else cell
        for match, cell in zip(matches, cells, strict=True)
    ]
    return np.array(bare, object), model[2]
