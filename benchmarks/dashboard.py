"""What the dashboard's pages cost when the database is full.

python -m benchmarks.dashboard [postgresql]
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import optuna
import optuna_dashboard

from benchmarks.throughput import print_row
from optsvc.api.running import submit
from optsvc.comparison.designs import sampler_runs
from optsvc.dashboard.server import open_server
from optsvc.dashboard.watch import FRESH_SECONDS
from optsvc.events import Reporter
from optsvc.storage.store import Progress, Store
from tests.optsvc.crowding import copy_first_trial
from tests.optsvc.dashboard.serving import serving
from tests.optsvc.postgres import postgres_server
from tests.optsvc.studies import complete, execute, open_study, result, take, user_study

SAMPLERS, SEEDS, RUN_LENGTH, STUDY_LENGTH = ["sao", "gwo", "ga", "pso"], 40, 100, 20_000
OBJECTIVE = 'return sum(trial.suggest_float(f"x{n}", -5, 5) ** 2 for n in range(4))'
STOCK_CACHE_SECONDS = 10


def advance(db: Store, studies: list[Progress]) -> None:
    for study in studies:
        lease = take(db, study, "a worker")
        db.finish(lease, result(lease, 1.0))


def fill(db: Store, folder: Path) -> tuple[list[Progress], Progress]:
    """A comparison of 200 runs, and one long study. Their trials are copies with other values."""
    file = user_study(folder, OBJECTIVE, trials=RUN_LENGTH + 1)
    complete(db, file, trials=1)
    long = open_study(db, file, trials=STUDY_LENGTH + 2)
    advance(db, runs := submit(db, sampler_runs(file, SAMPLERS, SEEDS), Reporter()))
    for run in runs:
        copy_first_trial(db, run, RUN_LENGTH)
    copy_first_trial(db, long, STUDY_LENGTH)
    execute(db, "UPDATE trial_values SET value = 1 + ABS(RANDOM())")
    execute(db, "ANALYZE")
    return runs, long


def cost(port: int, path: str) -> dict[str, object]:
    request = Request(f"http://127.0.0.1:{port}{path}", headers={"Accept-Encoding": "gzip"})
    clock, cpu = time.perf_counter(), time.process_time()
    size = len(build_opener(ProxyHandler({})).open(request).read())
    clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
    return {"CPU, s": f"{cpu:.2f}", "Clock, s": f"{clock:.2f}", "kB": round(size / 1000)}


def measure(db: Store, folder: Path) -> Iterator[tuple[str, dict[str, object]]]:
    runs, long = fill(db, folder)
    study = f"/api/studies/{long.study_id}"
    with serving(open_server(db, "127.0.0.1", 0, None, False)) as port:
        yield "The overview, first", cost(port, "/")
        advance(db, [long, *runs[:24]])
        time.sleep(FRESH_SECONDS)
        yield "The overview, after 25 studies have moved", cost(port, "/")
        yield "The long study's trials, first", cost(port, study)
        advance(db, [long])
        yield "The long study's next trial", cost(port, f"{study}?after={STUDY_LENGTH + 1}")
    stock = open_server(db, "127.0.0.1", 0, None, False)
    stock.set_app(optuna_dashboard.wsgi(db.optuna_storage()))
    with serving(stock) as port:
        yield "Stock optuna-dashboard: its trials, first", cost(port, study)
        time.sleep(STOCK_CACHE_SECONDS)
        yield (
            "Stock optuna-dashboard: its next trial",
            cost(port, f"{study}?after={STUDY_LENGTH + 1}"),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", nargs="?", choices=["sqlite", "postgresql"], default="sqlite")
    is_sqlite = parser.parse_args().database == "sqlite"
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = None if is_sqlite else stack.enter_context(postgres_server(fsync="off"))
        db = Store(server.new_database() if server else str(folder / "studies.db"), create=True)
        for index, (name, figures) in enumerate(measure(db, folder)):
            print_row({"Request": name} | figures, is_first=not index)


if __name__ == "__main__":
    main()
