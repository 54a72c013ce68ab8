"""Trials a second on PostgreSQL behind a slow network, with an objective that only sleeps.

python -m benchmarks.throughput [--cases stock:24:0 random:24:0 sao:24:0 sao:128:10]

A case is SAMPLER:WORKERS:SECONDS_A_TRIAL. `stock` is `study.optimize` on Optuna's own storage, with
its cheapest sampler, the random one.
"""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import optuna
import psutil

from optsvc.config.study_file import read_study
from optsvc.problems import local_problem
from optsvc.storage.store import Progress, Store
from tests.optsvc.cli import send, started, wait_for
from tests.optsvc.network import proxy_to
from tests.optsvc.postgres import postgres_server
from tests.optsvc.studies import execute

OBJECTIVE = """
import sys, time

def sleep(trial):
    point = [trial.suggest_float(f"x{i}", -5, 5) for i in range(4)]
    time.sleep(float(trial.study.study_name.split("-")[2]))
    assert "torch" not in sys.modules
    return sum(x * x for x in point)
"""
STUDY = '[search]\nobjective = "sleep.py:sleep"\ndirection = "minimize"\ntrials = 1000000\n'
STOCK_WORKERS = """
import os, sys, optuna
from sleep import sleep

optuna.logging.set_verbosity(optuna.logging.ERROR)
name, count = sys.argv[1:]
for _ in range(int(count) - 1):
    if not os.fork():
        break
sampler = optuna.samplers.RandomSampler()
optuna.load_study(study_name=name, storage=os.environ["URL"], sampler=sampler).optimize(sleep)
"""
_ROWS_READ = """SELECT SUM(seq_tup_read) + (SELECT SUM(idx_tup_read) FROM pg_stat_user_indexes)
    FROM pg_stat_user_tables"""


class Cluster:
    """A database, a proxy before it, and the workers that have been started so far."""

    def __init__(self, stack: ExitStack, round_trip: float) -> None:
        self.stack, self.folder = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.server = stack.enter_context(postgres_server(max_connections=300))
        self.proxy = stack.enter_context(proxy_to(self.server.port, round_trip))
        (self.folder / "sleep.py").write_text(OBJECTIVE, encoding="utf-8")
        (self.folder / "sleep.toml").write_text(STUDY, encoding="utf-8")
        self.db = Store(self.server.new_database(), create=True)
        self.url, self.workers = self.proxy.url(self.db.secret_url), 0

    def submit(self, sampler: str, count: int, sleep: float) -> Progress:
        file = read_study(self.folder / "sleep.toml", sampler=sampler)
        return self.db.submit([local_problem(file, f"{count}-{sleep:f}").submission()])[0]

    def serve(self, study: Progress, count: int) -> None:
        """Until so many workers have each had a trial of the study."""
        if count > self.workers:
            more = ("worker", "--objective", "sleep.py:sleep", "--workers", count - self.workers)
            place = {"cwd": self.folder, "env": {"OPTSVC_STORAGE": self.url}}
            self.stack.enter_context(started(*more, **place))
            self.workers = count
        ready = set()

        def all_have_begun() -> bool:
            ready.update(w["worker"] for w in self.db.live_workers() if w["study"] == study.name)
            return len(ready) >= count

        wait_for(all_have_begun)

    @contextmanager
    def ours(self, sampler: str, count: int, sleep: float) -> Iterator[int]:
        study = self.submit(sampler, count, sleep)
        self.serve(study, count)
        yield study.study_id
        self.db.stop(study.uid)
        wait_for(lambda: self.db.progress([study.uid])[0].is_over)

    @contextmanager
    def stock(self, count: int, sleep: float) -> Iterator[int]:
        name = f"stock-{count}-{sleep:f}"
        study = optuna.create_study(study_name=name, storage=self.db.optuna_storage())
        command = [sys.executable, "-c", STOCK_WORKERS, name, str(count)]
        first = psutil.Popen(command, cwd=self.folder, env={"URL": self.url})
        try:
            wait_for(lambda: len(study.get_trials(deepcopy=False)) > 2 * count)
            yield study._study_id
        finally:
            send(signal.SIGKILL, [*first.children(), first])
            first.wait()

    def measure(self, study_id: int, sleep: float, window: float) -> dict[str, float]:
        """Trials a second, and the other figures for each trial."""
        time.sleep(2 + sleep)
        before, begin = self._totals(), _now()
        time.sleep(window)
        after, end = self._totals(), _now()
        time.sleep(2 + sleep)  # for the trials that were running then
        own = f"FROM trials WHERE study_id = {study_id}"
        if execute(self.db, f"SELECT COUNT(*) {own} AND state = 'FAIL'"):
            raise RuntimeError("a trial has failed")
        overlap = f"LEAST(datetime_complete, '{end}') - GREATEST(datetime_start, '{begin}')"
        duration = "datetime_complete - datetime_start"
        share = f"EXTRACT(epoch FROM {overlap}) / EXTRACT(epoch FROM {duration})"
        done = float(
            execute(self.db, f"SELECT SUM(GREATEST({share}, 0)) {own} AND state = 'COMPLETE'")
        )
        rate = {"Trials/s": done / ((end - begin) / timedelta(seconds=1))}
        return rate | {name: (after[name] - before[name]) / done for name in after}

    def _totals(self) -> dict[str, float]:
        postmaster = int((self.server.folder / "data/postmaster.pid").read_bytes().split()[0])
        return {
            "Round trips": self.proxy.messages,
            "Of them in a transaction": self.proxy.open_transactions,
            "Rows read": float(execute(self.db, _ROWS_READ)),
            "kB to the server": self.proxy.bytes_up / 1000,
            "kB from it": self.proxy.bytes_down / 1000,
            "Workers' CPU, ms": _cpu_milliseconds(psutil.Process()),
            "Server's CPU, ms": _cpu_milliseconds(psutil.Process(postmaster)),
        }


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _cpu_milliseconds(parent: psutil.Process) -> float:
    family = [each.as_dict(["cpu_times"])["cpu_times"] for each in parent.children(recursive=True)]
    return 1000 * sum(times.user + times.system for times in family)


def print_row(row: dict[str, object], is_first: bool) -> None:
    if is_first:
        print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
    cells = (f"{value:.1f}" if isinstance(value, float) else str(value) for value in row.values())
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases = ["stock:24:0", "random:24:0", "sao:24:0", "sao:128:10"]
    parser.add_argument("--cases", nargs="+", default=cases, help="in rising order of workers")
    parser.add_argument("--round-trip", type=float, default=0.02, help="in seconds")
    parser.add_argument("--window", type=float, default=20, help="seconds measured in each case")
    args = parser.parse_args()
    with ExitStack() as stack:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        cluster = Cluster(stack, args.round_trip)
        for case in args.cases:
            sampler, workers, seconds = case.split(":")
            count, sleep = int(workers), float(seconds)
            is_stock = sampler == "stock"
            with (
                cluster.stock(count, sleep)
                if is_stock
                else cluster.ours(sampler, count, sleep) as study_id
            ):
                figures = cluster.measure(study_id, sleep, args.window)
            ideal = f"{figures['Trials/s'] * sleep / count:.1%}" if sleep else "-"
            print_row({"Case": case, "Of ideal": ideal} | figures, case == args.cases[0])


if __name__ == "__main__":
    main()
