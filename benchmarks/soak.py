"""Does a study end with exactly its results while workers and the database are being killed?

python -m benchmarks.soak [postgresql] [pgbouncer] [sqlite]
"""

import argparse
import json
import random
import re
import tempfile
import threading
import time
import urllib.request
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path

import optuna
import psutil

from optsvc.storage.store import Store
from tests.optsvc.cli import optsvc, started, wait_for
from tests.optsvc.network import pgbouncer, proxy_to
from tests.optsvc.postgres import Postgres, postgres_server
from tests.optsvc.studies import execute

OBJECTIVE = """
import os, pathlib, signal, time

def sphere(trial):
    x, y = trial.suggest_float("x", -5, 5), trial.suggest_float("y", -5, 5)
    trial.report(x, 0)
    if "IS_BAD" in os.environ:
        import a_package_that_this_machine_lacks
    if trial.number == int(os.environ["PAUSE_AT"]) and not os.path.exists("paused"):
        with open("paused", "w") as file:
            file.write(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGSTOP)
    time.sleep(0.1)
    while trial.number > int(pathlib.Path("allowed").read_bytes()):
        time.sleep(0.1)
    return x * x + y * y
"""
STUDY = '[search]\nobjective = "soak.py:sphere"\ndirection = "minimize"\n'


@dataclass
class Soak:
    folder: Path
    url: str
    server: Postgres | None = None
    pooler: int | None = None
    """The port of a PgBouncer for the workers and the dashboard to go through."""
    sampler: str = "sao"
    trials: int = 20_000
    workers: int = 16
    kills: int = 200
    restarts: int = 10
    grace: int = 10
    seen: Counter = field(default_factory=Counter)

    def run(self) -> dict[str, int]:
        (self.folder / "soak.py").write_text(OBJECTIVE, encoding="utf-8")
        (self.folder / "soak.toml").write_text(STUDY, encoding="utf-8")
        self._allow(0)
        with ExitStack() as stack:
            url = self.url
            if self.server:
                self.proxy = stack.enter_context(proxy_to(self.pooler or self.server.port))
                url = url.replace(f":{self.server.port}/", f":{self.proxy.port}/")
            env = {"OPTSVC_STORAGE": url, "OPTSVC_GRACE_SECONDS": str(self.grace)}
            place = {"cwd": self.folder, "env": env | {"PAUSE_AT": str(self.trials // 10)}}
            serve = "worker", "--objective", "soak.py:sphere"
            # All start at once on the empty database, and each must create its tables or wait.
            self.parents = [
                stack.enter_context(started(*serve, **place)) for _ in range(self.workers)
            ]
            bad = stack.enter_context(started(*serve, cwd=self.folder, env=env | {"IS_BAD": "1"}))
            commands = [*self.parents, bad]
            wait_for(lambda: all("Serving" in p.output() or p.poll() for p in commands))
            self.db = Store(self.url)
            dashboard = stack.enter_context(started("dashboard", "--port", 0, **place))
            commands.append(dashboard)
            address = wait_for(lambda: re.search(r"http://\S+", dashboard.output()))[0]
            search = "--trials", self.trials, "--sampler", self.sampler
            optsvc("tune", "soak.toml", *search, "--detach", **place)
            ended = threading.Event()
            stack.callback(ended.set)
            threading.Thread(target=self._poll_dashboard, args=(address, ended)).start()
            wait_for(lambda: self._stood_down() or self.db.refusals(self.db.progress()[0].uid))
            self._torment()
            wait_for(lambda: self.seen["dashboard answers"])
            dead = [each for each in commands if each.poll() is not None]
            for process in dead:
                print(process.output()[-3000:])
            logs = "".join(process.output() for process in commands)
        self.seen["passwords shown"] = logs.count(self.server.password) if self.server else 0
        self.seen["workers that stood down"] = self._stood_down()
        self.seen["commands that died"] = len(dead)
        return dict(self.seen) | self._audit()

    def _torment(self) -> None:
        began, rng, killed = time.monotonic(), random.Random(0), set()
        step = 0.8 * self.trials / self.kills
        outages = [self._restart] * self.restarts if self.server else []
        if self.server:
            outages[len(outages) // 2 : len(outages) // 2] = self._fall_silent, self._refuse_writes
        due = [self.kills * (index + 1) / (len(outages) + 1) for index in range(len(outages))]
        while not (study := self.db.progress()[0]).is_over or not self.seen["pauses"]:
            if time.monotonic() > began + 3600:
                raise TimeoutError(f"stuck at {study}")
            workers = self.db.live_workers()
            busy = {w["pid"] for w in workers if w["trial"] is not None} - {self._paused()} - killed
            is_due = len(killed) < min(self.kills, study.evaluated // step)
            if is_due and busy and self._kill(victim := rng.choice(sorted(busy))):
                killed.add(victim)
                while due and due[0] <= len(killed):
                    due.pop(0)
                    outages.pop(0)()
            self._allow(
                self.trials if len(killed) == self.kills else (len(killed) + 1.2) * step + 1
            )
            if (paused := self._paused()) and paused not in [w["pid"] for w in workers]:
                self._wake_when_overtaken(paused)
            time.sleep(0.1)
        self.seen.update(kills=len(killed), seconds=round(time.monotonic() - began))

    def _allow(self, number: float) -> None:
        """Later trials wait, so that the study cannot outrun its kills on a busy machine."""
        (self.folder / "next").write_text(str(int(number)), encoding="utf-8")
        (self.folder / "next").replace(self.folder / "allowed")

    def _kill(self, pid: int) -> bool:
        with suppress(psutil.NoSuchProcess):
            if (process := psutil.Process(pid)).ppid() in [parent.pid for parent in self.parents]:
                process.kill()
                return True
        return False

    def _restart(self) -> None:
        self.server.stop()
        time.sleep(self.grace / 3)
        self.server.start()
        self.seen["restarts"] += 1

    def _fall_silent(self) -> None:
        """For longer than a heartbeat lasts, like the next."""
        self.proxy.is_silent = True
        time.sleep(1.2 * self.grace)
        self.proxy.is_silent = False
        self.seen["silences"] += 1

    def _refuse_writes(self) -> None:
        self.server.set_read_only(True)
        try:
            time.sleep(1.2 * self.grace)
        finally:
            self.server.set_read_only(False)
        self.seen["read-only spells"] += 1

    def _stood_down(self) -> int:
        return sum(incident["state"] == "stood down" for incident in self.db.incidents())

    def _paused(self) -> int | None:
        mark = self.folder / "paused"
        return None if self.seen["pauses"] or not mark.exists() else int(mark.read_bytes() or 0)

    def _wake_when_overtaken(self, pid: int) -> None:
        query = "SELECT state FROM trials WHERE number = " + str(self.trials // 10)
        if execute(self.db, query) == "COMPLETE":
            psutil.Process(pid).resume()
            self.seen["pauses"] += 1

    def _poll_dashboard(self, address: str, ended: threading.Event) -> None:
        opener, known = urllib.request.build_opener(urllib.request.ProxyHandler({})), 0
        while not ended.wait(max(self.trials / 1000, 2)):
            with (
                suppress(OSError, HTTPException),
                opener.open(f"{address}api/studies/1?after={known}") as page,
            ):
                known += len(json.load(page)["trials"])
                self.seen["dashboard answers"] += 1

    def _audit(self) -> dict[str, int]:
        """Read with stock Optuna, which shares no code with the workers."""
        storage = self.db.optuna_storage()
        [name] = optuna.get_all_study_names(storage)
        trials = optuna.load_study(study_name=name, storage=storage).trials
        results = [trial for trial in trials if trial.state.name == "COMPLETE"]
        return {
            "results": len(results),
            "left unfinished": sum(not trial.state.is_finished() for trial in trials),
            "failed": sum(trial.state.name == "FAIL" for trial in trials),
            "numbered twice": len(trials) - len({trial.number for trial in trials}),
            "miscounted": abs(self.db.progress()[0].complete - len(results)),
            "read otherwise": sum(
                a != b for a, b in zip(trials, self.db.load(name).trials, strict=True)
            ),
            "doubled": len(results) - len({tuple(trial.params.values()) for trial in results}),
            "wrong": sum(t.value != sum(v * v for v in t.params.values()) for t in results),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="*", default=["postgresql", "pgbouncer", "sqlite"])
    parser.add_argument("--sampler", default="sao")
    args = parser.parse_args()
    for database in args.databases:
        with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
            server = stack.enter_context(postgres_server()) if database != "sqlite" else None
            pooler = stack.enter_context(pgbouncer(server)) if database == "pgbouncer" else None
            url = server.new_database() if server else str(Path(name, "soak.db"))
            print(
                database,
                json.dumps(Soak(Path(name), url, server, pooler, args.sampler).run()),
                flush=True,
            )


if __name__ == "__main__":
    main()
