"""Time and memory of reading, and of refusing, under a memory cap (Linux).

python -m benchmarks.reading [--out runs/reading] [--cap-gb 4]

The files are simulated and written once. Each is read in a fresh process.
"""

import argparse
import multiprocessing
import re
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

from benchmarks.cache import Cache
from objectives.errors import InputError
from objectives.reading import DataSettings, read_record
from objectives.reading.size_limits import LIMITS

DAYS, COLUMNS = 3287, 53  # paper 1: nine years of six points, two levels, rain, 44 thermometers


def table(columns: int, per_day: int = 1, days: int = DAYS) -> pd.DataFrame:
    rows = days * per_day
    season = 10 * np.sin(np.arange(rows)[:, None] / per_day / 58)
    values = (season + np.random.default_rng(0).normal(size=(rows, columns))).round(2)
    dates = pd.date_range("1990-01-01", periods=rows, freq=f"{24 * 60 // per_day}min", name="Date")
    return pd.DataFrame(values, dates, [f"C{number}" for number in range(columns)])


def write_workbook(path: Path, frame: pd.DataFrame) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (["Date", *frame], *frame.itertuples(name=None)):
        sheet.append(row)
    book.save(path)


def write_far_corner(path: Path) -> None:
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def write_oversized(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(LIMITS["bytes"] + 1)


def repeated(line: str, count: int):
    return lambda path: path.write_text(line * count, encoding="utf-8")


def long(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.melt(var_name="Sensor", value_name="Value", ignore_index=False)


CASES = {
    "1x.csv": (COLUMNS, lambda path: table(COLUMNS).to_csv(path)),
    "10x-columns.csv": (10 * COLUMNS, lambda path: table(10 * COLUMNS).to_csv(path)),
    "10x-columns.xlsx": (10 * COLUMNS, lambda path: write_workbook(path, table(10 * COLUMNS))),
    "10x-rows.csv": (COLUMNS, lambda path: table(COLUMNS, per_day=10).to_csv(path)),
    "10x-long.csv": (10 * COLUMNS, lambda path: long(table(10 * COLUMNS)).to_csv(path)),
    "at-cell-limit.csv": (COLUMNS, lambda path: table(COLUMNS, 24, 15_400).to_csv(path)),
    "past-bytes.csv": (2, write_oversized),
    "past-rows.csv": (2, repeated("2001-01-01,1,2\n", LIMITS["rows"] + 1)),
    "past-columns.csv": (2, repeated("2001-01-01" + ",1" * LIMITS["columns"] + "\n", 5_000)),
    "past-cells.csv": (2, repeated("2001-01-01" + ",1" * 1_000 + "\n", 20_001)),
    "past-years.csv": (2, repeated("Date,C0,C1\n1900-01-01,1,1\n2100-01-01,2,2\n", 1)),
    "far-corner.xlsx": (2, write_far_corner),
}


def measure(path: Path, columns: int, cap: int) -> tuple[float, float, str]:
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    level, *others = (f"C{number}" for number in range(columns))
    settings = DataSettings(
        files=path.name, level=level, points=others[:6], temperatures=others[6:]
    )
    start = time.process_time()
    try:
        outcome = f"{len(read_record(settings, path.parent)[0]):,} days"
    except InputError as error:
        outcome = f"refused: {error}"
    seconds = time.process_time() - start
    # ru_maxrss would carry over the parent's peak.
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return seconds, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024, outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/reading"))
    parser.add_argument("--cap-gb", type=float, default=4)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    arguments = parser.parse_args()
    cache = Cache(arguments.out)
    context = multiprocessing.get_context("spawn")
    print("| File | MB | CPU s | Peak MB | Result |\n|---|---|---|---|---|")
    for name in arguments.cases:
        columns, write = CASES[name]
        path = cache.file(name, write)
        with ProcessPoolExecutor(1, context) as pool:
            cap = int(arguments.cap_gb * 2**30)
            seconds, peak, outcome = pool.submit(measure, path, columns, cap).result()
        size = path.stat().st_size / 1e6
        print(f"| {name} | {size:.1f} | {seconds:.1f} | {peak:.0f} | {outcome} |", flush=True)


if __name__ == "__main__":
    main()
