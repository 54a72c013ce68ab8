"""Tune stformer for 30 trials by the command line, and measure error, time and memory (Unix).

python -m benchmarks.stformer_search [STUDY.toml] [--seeds 3]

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


def search(study: Path, seed: int, options: list[str], parent: Path) -> dict[str, float]:
    # Always a new database: a resumed search would be neither timed whole nor run by this code.
    out = Path(tempfile.mkdtemp(dir=parent)).resolve()
    command = [sys.executable, "-m", "optsvc", "tune", study, "--seed", str(seed), *options]
    command += ["--out", out / "result", "--storage", f"sqlite:///{out / 'studies.db'}"]
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = json.loads((out / "result/result.json").read_bytes())
    return {
        "validation R²": result["validation_r2"],
        "test R²": result["test_r2"],
        **{f"RMSE {point}": scores["rmse"] for point, scores in result["points"].items()},
        "resampled share": result["best_params"].get("resampled_share", 0),
        "wall s": time.perf_counter() - started,
        "CPU s": usage.ru_utime + usage.ru_stime - before.ru_utime - before.ru_stime,
        "largest process, MB": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path, nargs="?")
    parser.add_argument("--model", default="stformer")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", default="30")
    parser.add_argument("--workers", default="2")
    parser.add_argument("--out", type=Path, default=Path("runs/stformer-search"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    study = arguments.study or write_simulated_study(arguments.out)
    options = [f"--{key}={getattr(arguments, key)}" for key in ("model", "trials", "workers")]
    seeds = range(arguments.seeds)
    table = pd.DataFrame([search(study, seed, options, arguments.out) for seed in seeds])
    table.loc["median"] = table.median()
    print(table.rename_axis("seed").to_string(float_format="{:.4g}".format))


if __name__ == "__main__":
    main()
