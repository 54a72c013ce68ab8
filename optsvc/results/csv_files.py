"""Writing CSV files that a spreadsheet opens safely."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from objectives.record import Record

FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def with_units(frame: pd.DataFrame, record: "Record") -> pd.DataFrame:
    """With a last column `unit` for each row's `point`, if the points' units differ."""
    if record.shared_unit is not None:
        return frame
    units = {point: record.unit_of(point) for point in record.roles.points}
    return frame.assign(unit=frame["point"].map(units))


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write the columns. Text that a spreadsheet would run as a formula gains an apostrophe."""
    # Python writes a float as NumPy does, in less time.
    safe = frame.astype({name: object for name, kind in frame.dtypes.items() if kind == np.float64})
    for name in (name for name, kind in frame.dtypes.items() if kind.kind == "O"):
        # `map` would turn whole numbers into floats wherever a cell is empty.
        safe[name] = np.frompyfunc(inert, 1, 1)(frame[name].to_numpy(object))
    text = safe.rename(columns=inert).to_csv(index=False, lineterminator="\r\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is better without.
    encoding = "utf-8" if text.isascii() else "utf-8-sig"
    path.write_text(text, encoding, errors="backslashreplace", newline="")


def inert(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    runs = isinstance(value, str) and FORMULA.match(value) and not NUMBER.fullmatch(value)
    return f"'{value}" if runs else value
