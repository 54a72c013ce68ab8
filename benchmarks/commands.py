"""The time and memory of every command and Python call, on a small and a large simulated dam.

    python -m benchmarks.commands [--sizes small large] [--ways command python]

Each step is a fresh process, so start-up and imports count. A run that is stopped resumes at its
step.
"""

import argparse
import compileall
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.request import urlopen

import pandas as pd
import psutil

from benchmarks.cache import PACKAGES, Cache

MAKE_DAM = Path(__file__).parents[1] / "examples" / "make_instrument_files.py"
SIZES = {"small": (4, 6), "large": (150, 10)}
"""Instruments and years."""
OPTSVC = [sys.executable, "-m", "optsvc"]
MODEL = "optsvc.load_model('results/model')"
STUDY = "study-auto-guided-sao-seed0"
STEPS = {  # the command, and the same in Python
    "init": ("init history --force", None),
    "tune": ("tune study.toml --out results", "optsvc.tune('study.toml', out='results')"),
    "report": (f"report --study {STUDY} --out results", f"optsvc.report('{STUDY}', out='results')"),
    "status": ("status", "optsvc.status()"),
    "predict": ("predict results/model month", f"monitoring.predict({MODEL}, 'month')"),
    "check": ("check results/model month", f"monitoring.check({MODEL}, 'month').findings"),
    "refit": (
        "refit results/model month --hold-alerts --overwrite",
        f"monitoring.refit({MODEL}, 'month', hold_alerts=True).save('refitted')",
    ),
    "compare": (
        "compare study.toml --model hstt --samplers sao,pso,tpe --seeds 3 --trials 20",
        "optsvc.compare('study.toml', 'sao,pso,tpe', model='hstt', seeds=3, trials=20)",
    ),
    "evaluate": (
        "evaluate study.toml --models hstt,svr --trials 5",
        "optsvc.evaluate('study.toml', 'hstt,svr', trials=5)",
    ),
}
CHECK_STATUSES = (0, 3, 4)


class Usage:
    """Of a process and all that it starts. The memory is that of the largest one."""

    def __init__(self, process: psutil.Popen) -> None:
        self.process, self.started, self.largest = process, time.perf_counter(), 0
        self.cpu_before = _cpu_of_ended_children()

    def sample(self) -> dict[str, float]:
        cpu = _cpu_of_ended_children() - self.cpu_before
        with suppress(psutil.Error):
            for each in (self.process, *self.process.children(recursive=True)):
                self.largest = max(self.largest, each.memory_info().rss)
                cpu += sum(each.cpu_times()[:2])
        return {"s": time.perf_counter() - self.started, "CPU s": cpu, "MB": self.largest / 1e6}


def _cpu_of_ended_children() -> float:
    """With that of their own children, however short-lived."""
    times = os.times()
    return times.children_user + times.children_system


def run(words: list[str], folder: Path, step: str) -> dict[str, float]:
    with (folder / f"{step}.log").open("w") as log:
        usage = Usage(psutil.Popen(words, cwd=folder, stdout=log, stderr=log))
        while usage.process.poll() is None:
            time.sleep(min(0.02 + usage.sample()["s"] / 100, 0.3))
    if usage.process.returncode not in (CHECK_STATUSES if step == "check" else (0,)):
        sys.exit(f"{step} failed: see {log.name}")
    return usage.sample()


def open_dashboard(folder: Path) -> dict[str, float]:
    """Until its overview and the Optuna dashboard's first study have arrived."""
    words = [*OPTSVC, "dashboard", "--port", "0"]
    with psutil.Popen(words, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        usage = Usage(server)
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            for page in "", "api/studies", "api/studies/1":
                with urlopen(address + page) as answer:
                    answer.read()
            return usage.sample()
        finally:
            server.terminate()


def measure(cache: Cache, size: str, way: str, seed: int, steps: list[str]):
    folder, (instruments, years) = cache.folder / f"{size}-{way}", SIZES[size]
    options = ["--instruments", instruments, "--years", years, "--seed", seed]
    subprocess.run(list(map(str, [sys.executable, MAKE_DAM, folder, *options])), check=True)
    for step, (command, call) in STEPS.items():
        words = [*OPTSVC, *command.split()]
        if way == "python" and call:
            imports = "import optsvc" + "; from objectives import monitoring" * ("monit" in call)
            words = [sys.executable, "-c", f"{imports}; {call}"]
        if step in steps or step in ("init", "tune"):
            used = cache.value(f"{size}-{way}-{step}", run, words, folder, step)
            if way == "command" or call:
                yield step, used
    if way == "command" and "dashboard" in steps:
        yield "dashboard", cache.value(f"{size}-dashboard", open_dashboard, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    every = {"sizes": [*SIZES], "ways": ["command", "python"], "steps": [*STEPS, "dashboard"]}
    for name, choices in every.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--seed", type=int, default=7, help="of the simulated dams")
    parser.add_argument("--out", type=Path, default=Path("runs/commands"))
    given = parser.parse_args()
    for package in PACKAGES:  # as an installation does
        compileall.compile_dir(Path(find_spec(package).origin).parent, quiet=1)
    cache, rows = Cache(given.out.resolve(), given.seed), {}
    for size in given.sizes:
        for way in given.ways:
            for step, used in measure(cache, size, way, given.seed, given.steps):
                rows[size, step, way] = used
                print(size, way, step, {k: round(v, 1) for k, v in used.items()}, flush=True)
    table = pd.DataFrame.from_dict(rows, orient="index").unstack(sort=False)
    print(table.round(1).to_string())


if __name__ == "__main__":
    main()
