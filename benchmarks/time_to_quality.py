"""How soon does `optsvc tune` reach the validation R² of 60 trials of stock Optuna with TPE?

    python -m benchmarks.time_to_quality icold2022.toml --model lstm --seeds 9

Each contender has the whole machine in turn, and its time includes its start-up. The stock study
keeps Optuna's defaults, the median pruner among them, and `tune` gets as many trials. A run that is
stopped resumes at its seed.
"""

import argparse
import json
import multiprocessing
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

TRIALS = 60
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def stock_search(study_path, model, seed, best):
    import optuna

    from objectives.models.neural import trainer
    from optsvc.config.study_file import read_study
    from optsvc.problems import local_problem

    trainer.THREADED_BYTES = 0  # the only way in which this contender can use the second core
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    file = read_study(study_path, model=model, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(local_problem(file).evaluate, TRIALS)
    best.value = study.best_value


def time_stock(study_path, model, seed):
    spawn = multiprocessing.get_context("spawn")
    best, started = spawn.Value("d"), time.monotonic()
    process = spawn.Process(target=stock_search, args=(study_path, model, seed, best))
    process.start()
    process.join()
    if process.exitcode:
        sys.exit("the stock search failed")
    return best.value, time.monotonic() - started


def standing(database):
    """The number of trials with a value, and the best of those that completed."""
    query = """SELECT COUNT(*), MAX(value) FILTER (WHERE state = 'COMPLETE')
        FROM trial_values JOIN trials USING (trial_id)"""
    count, best = 0, None
    if database.exists():
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(database)) as connection:
            count, best = connection.execute(query).fetchone()
    return count, best or float("-inf")


def time_ours(study_path, model, seed, pruner, target, patience):
    """Seconds until the target is reached (infinite past `patience`), and the best R² by then."""
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "study.db")
        command = [sys.executable, "-m", "optsvc", "tune", study_path, "--model", model]
        command += ["--seed", seed, "--trials", TRIALS, "--storage", database]
        command += ["--pruner", pruner]
        started = time.monotonic()
        with subprocess.Popen(map(str, command), cwd=folder, **QUIET) as tune:
            count, best, elapsed = 0, float("-inf"), 0.0
            while best < target and count < TRIALS and elapsed < patience and tune.poll() is None:
                time.sleep(0.3)
                (count, best), elapsed = standing(database), time.monotonic() - started
            tune.terminate()
        return elapsed if best >= target else float("inf"), best


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=lambda path: Path(path).resolve())
    parser.add_argument("--model", default="lstm")
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--pruners", default="hopeless,none", help="the first is the default")
    parser.add_argument("--out", type=Path, default=Path("runs/time-to-quality.json"))
    given = parser.parse_args()
    given.out.parent.mkdir(parents=True, exist_ok=True)
    done = json.loads(given.out.read_bytes()) if given.out.exists() else {}
    pruners, rows = given.pruners.split(","), []
    for seed in range(given.seeds):
        row = done.setdefault(f"{given.model} seed {seed}", {})
        if not row:
            row["r2"], row["seconds"] = time_stock(given.study, given.model, seed)
        for pruner in (pruner for pruner in pruners if pruner not in row):
            goal = row["r2"], row["seconds"]
            seconds, row[f"{pruner} r2"] = time_ours(given.study, given.model, seed, pruner, *goal)
            row[pruner] = seconds / row["seconds"]
        given.out.write_text(json.dumps(done), encoding="utf-8")
        rows.append(row)
        print(f"seed {seed}:", {key: round(value, 4) for key, value in row.items()}, flush=True)
    for pruner in pruners:
        print(f"pruner {pruner}: {median(row[pruner] for row in rows):.2f} of the stock time")


if __name__ == "__main__":
    main()
