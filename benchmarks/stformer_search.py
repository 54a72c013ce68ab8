"""Tune stformer for 30 trials by the command line, and measure time and memory (Unix).

python -m benchmarks.stformer_search [STUDY.toml]

With no study file it writes the simulated dam to a table and tunes on that.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from objectives.simulation import simulate_dam


def write_simulated_study(folder: Path) -> Path:
    record = simulate_dam()
    roles = record.roles
    values = np.hstack([record.loads, record.readings])
    table = pd.DataFrame(values, record.dates, [*roles.loads, *roles.points])
    table.to_csv(folder / "simulated.csv", index_label="date", encoding="utf-8")
    data = {"files": ["simulated.csv"], "date": "date"} | roles.model_dump()
    lines = ["[data]", *(f"{key} = {json.dumps(value)}" for key, value in data.items())]
    study = folder / "simulated.toml"
    study.write_text("\n".join(lines), encoding="utf-8")
    return study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, nargs="?")
    parser.add_argument("--trials", default="30")
    parser.add_argument("--workers", default="2")
    parser.add_argument("--out", type=Path, default=Path("runs/stformer-search"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    # Always a new database: a resumed search would be neither timed whole nor run by this code.
    out = Path(tempfile.mkdtemp(dir=arguments.out)).resolve()
    study = arguments.study or write_simulated_study(out)
    command = [sys.executable, "-m", "optsvc", "tune", study, "--model", "stformer"]
    command += ["--trials", arguments.trials, "--workers", arguments.workers]
    command += ["--out", out / "result", "--storage", f"sqlite:///{out / 'studies.db'}"]
    started = time.perf_counter()
    subprocess.run(command, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    print(
        f"wall {time.perf_counter() - started:.0f} s, CPU {usage.ru_utime + usage.ru_stime:.0f} s, "
        f"largest process {usage.ru_maxrss / per_megabyte:.0f} MB"
    )


if __name__ == "__main__":
    main()
