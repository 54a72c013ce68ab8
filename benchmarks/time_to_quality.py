"""How soon does `optsvc tune` reach the validation R² of 60 trials of stock Optuna with TPE?

    python -m benchmarks.time_to_quality $DATA/claycore.toml $DATA/longyangxia.toml --seeds 3

Each contender has the whole machine in turn, and its time includes its start-up. The stock study
keeps Optuna's defaults, the median pruner among them, and `tune` gets as many trials. A run that is
stopped resumes at its seed.
"""

import argparse
import multiprocessing
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks.cache import Cache

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def stock_search(study_path, model, seed, trials, best):
    import optuna

    from objectives.models.neural import trainer
    from optsvc.config.study_file import read_study
    from optsvc.problems import local_problem

    trainer.THREADED_BYTES = 0  # the only way in which this contender can use the second core
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    file = read_study(study_path, model=model, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(local_problem(file).evaluate, trials)
    best.value = study.best_value


def time_stock(study_path, model, seed, trials):
    spawn = multiprocessing.get_context("spawn")
    best, started = spawn.Value("d"), time.monotonic()
    process = spawn.Process(target=stock_search, args=(study_path, model, seed, trials, best))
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


def time_ours(study_path, model, seed, trials, pruner, target, patience):
    """Seconds until the target is reached (infinite past `patience`), and the best R² by then."""
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "study.db")
        command = [sys.executable, "-m", "optsvc", "tune", study_path, "--model", model]
        command += ["--seed", seed, "--trials", trials, "--storage", database]
        command += ["--pruner", pruner] * (pruner != "default")
        started = time.monotonic()
        with subprocess.Popen(map(str, command), cwd=folder, **QUIET) as tune:
            count, best, elapsed = 0, float("-inf"), 0.0
            while best < target and count < trials and elapsed < patience and tune.poll() is None:
                time.sleep(0.3)
                (count, best), elapsed = standing(database), time.monotonic() - started
            if tune.poll():
                sys.exit(f"optsvc tune failed with status {tune.returncode}")
            tune.terminate()
        return elapsed if best >= target else float("inf"), best


def main():
    from optsvc.config.study_file import read_study

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=lambda path: Path(path).resolve(), nargs="+")
    parser.add_argument("--models", nargs="+", default=["stformer", "sagru", "lstm"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=60)
    parser.add_argument("--pruners", nargs="+", default=["default"])
    parser.add_argument("--out", type=Path, default=Path("runs/time-to-quality"))
    given = parser.parse_args()
    rows = []
    for seed, study, model in product(range(given.seeds), given.studies, given.models):
        inputs = read_study(study).record.digest, study.read_bytes(), model, given.trials
        cache, search = Cache(given.out, *inputs), (study, model, seed, given.trials)
        r2, stock_seconds = cache.value(f"stock-{seed}", time_stock, *search)
        row = {"r2": r2, "seconds": stock_seconds}
        for pruner in given.pruners:
            ours = *search, pruner, r2, stock_seconds
            seconds, row[f"{pruner} r2"] = cache.value(f"{pruner}-{seed}", time_ours, *ours)
            row[pruner] = seconds / stock_seconds
        rows.append(row)
        print(study.stem, model, seed, {k: round(v, 4) for k, v in row.items()}, flush=True)
    for pruner in given.pruners:
        print(f"pruner {pruner}: {median(row[pruner] for row in rows):.2f} of the stock time")


if __name__ == "__main__":
    main()
