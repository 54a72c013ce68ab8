"""Trials a second on PostgreSQL with an objective that only sleeps. Takes about two minutes.

python -m benchmarks.throughput [--cases 32:1 32:0.25 32:0 64:1]      workers:seconds a trial
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path

import psutil

from optsvc.config.study_file import read_study
from optsvc.problems import local_problem
from optsvc.storage.store import Store
from tests.optsvc.cli import started, wait_for
from tests.optsvc.postgres import Postgres, postgres_server

OBJECTIVE = """
import sys, time

def sleep(trial):
    point = [trial.suggest_float(f"x{i}", -5, 5) for i in range(4)]
    time.sleep(float(trial.study.study_name.split("-")[2]))
    trial.set_user_attr("torch", "torch" in sys.modules)
    return sum(x * x for x in point)
"""
STUDY = '[search]\nobjective = "sleep.py:sleep"\ndirection = "minimize"\ntrials = 1000000\n'
COLUMNS = (
    "Workers | Trial, s | Trials/s | Of ideal | Statements a trial | Connections "
    "| Worker CPU a trial, ms | Memory a worker, MB"
)


def measure(db: Store, server: Postgres, problem, parents: list, count: int, window: float) -> str:
    sleep = float(problem.spec.name.split("-")[2])
    [study] = db.submit([problem.submission()])
    ready = set()

    def all_have_begun() -> bool:
        ready.update(w["worker"] for w in db.live_workers() if w["study"] == problem.spec.name)
        return len(ready) >= count

    wait_for(all_have_begun)
    time.sleep(1 + sleep)
    family = [child for parent in parents for child in (parent, *parent.children())]
    server.query("SELECT pg_stat_statements_reset()")
    cpu, begin = -_cpu_seconds(family), datetime.now()
    time.sleep(window)
    cpu += _cpu_seconds(family)
    [(statements,)] = server.query("SELECT SUM(calls) FROM pg_stat_statements")
    seconds = (datetime.now() - begin).total_seconds()
    query = "SELECT COUNT(*) - 1 FROM pg_stat_activity WHERE application_name = 'optsvc'"
    [(connections,)] = server.query(query)
    memory = sum(process.memory_info().rss for process in family) / count / 1e6
    db.stop(study.uid)
    wait_for(lambda: db.named([problem.spec.name])[0].is_over)
    trials = db.load(problem.spec.name).trials
    if any(trial.state.name != "COMPLETE" or trial.user_attrs["torch"] for trial in trials):
        raise RuntimeError("a trial did not complete, or its worker imported torch")
    done = sum(_share_within(trial, begin, begin + timedelta(seconds=seconds)) for trial in trials)
    ideal = f"{done * sleep / count / seconds:.0%}" if sleep else "-"
    return (
        f"{count} | {sleep:g} | {done / seconds:.1f} | {ideal} | {float(statements) / done:.0f} "
        f"| {connections} | {1000 * cpu / done:.0f} | {memory:.0f}"
    )


def _share_within(trial, begin: datetime, end: datetime) -> float:
    overlap = min(trial.datetime_complete, end) - max(trial.datetime_start, begin)
    return max(0.0, overlap / trial.duration)


def _cpu_seconds(family: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in family)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", default=["32:1", "32:0.25", "32:0", "64:1"])
    parser.add_argument("--sampler", default="sao")
    parser.add_argument("--window", type=float, default=12, help="seconds measured in each case")
    args = parser.parse_args()
    settings = {"shared_preload_libraries": "pg_stat_statements", "max_connections": 300}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(postgres_server(**settings))
        server.query("CREATE EXTENSION pg_stat_statements")
        (folder / "sleep.py").write_text(OBJECTIVE, encoding="utf-8")
        (folder / "sleep.toml").write_text(STUDY, encoding="utf-8")
        file = read_study(folder / "sleep.toml", sampler=args.sampler)
        url = server.new_database()
        db, parents, running = Store(url, create=True), [], 0
        print(f"| {COLUMNS} |\n{'|---' * (COLUMNS.count('|') + 1)}|")
        cases = [(int(count), sleep) for count, sleep in (case.split(":") for case in args.cases)]
        for count, sleep in sorted(cases, key=lambda case: case[0]):
            if count > running:
                more = ("worker", "--objective", "sleep.py:sleep", "--workers", count - running)
                process = started(*more, cwd=folder, env={"OPTSVC_STORAGE": url})
                parents.append(stack.enter_context(process))
                running = count
            problem = local_problem(file, f"{count}-{float(sleep):f}")
            print(f"| {measure(db, server, problem, parents, count, args.window)} |", flush=True)


if __name__ == "__main__":
    main()
