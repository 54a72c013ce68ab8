"""How the default search's time and memory grow with the points of a simulated dam.

python -m benchmarks.many_points [--points 6 60 200] [--interval 7]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.cache import Cache
from objectives.simulation import simulate_dam

STUDY = """
[data]
files = ["dam.csv"]
points = {points}
level = "upstream"
temperatures = ["T01", "T02"]
rainfall = "rain"
"""


def measure(points: int, interval: int, trials: int) -> dict[str, float]:
    record = simulate_dam(7, points=points, thermometers=2, reading_interval=interval)
    loads = pd.DataFrame(record.loads, record.dates, record.roles.loads)
    table = loads.join(pd.DataFrame(record.readings, record.dates, record.roles.points))
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "dam.csv"), index_label="date")
        Path(folder, "dam.toml").write_text(STUDY.format(points=list(record.roles.points)))
        words = ["tune", "dam.toml", "--trials", str(trials), "--out", "out", "--storage", "dam.db"]
        started, largest, cpu = time.perf_counter(), 0, {}
        tune = psutil.Popen(
            [sys.executable, "-m", "optsvc", *words], cwd=folder, stdout=subprocess.DEVNULL
        )
        while tune.poll() is None:
            with suppress(psutil.Error):
                for process in (tune, *tune.children(recursive=True)):
                    largest = max(largest, process.memory_info().rss)
                    cpu[process.pid] = sum(process.cpu_times()[:2])
            time.sleep(0.2)
        if tune.returncode:
            raise SystemExit("tune failed")
        return {
            "seconds": time.perf_counter() - started,
            "CPU seconds": sum(cpu.values()),
            "largest process, MB": largest / 1e6,
            "model, MB": sum(f.stat().st_size for f in Path(folder, "out/model").iterdir()) / 1e6,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, nargs="+", default=[6, 60, 200])
    parser.add_argument("--interval", type=int, default=7, help="days between readings")
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--out", type=Path, default=Path("runs/many-points"))
    arguments = parser.parse_args()
    settings = arguments.interval, arguments.trials
    cache = Cache(arguments.out, settings)
    rows = {count: cache.value(str(count), measure, count, *settings) for count in arguments.points}
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("points")
    print(table.round().to_string())
    print("\nA point")
    print(table.div(table.index, axis=0).round(2).to_string())


if __name__ == "__main__":
    main()
