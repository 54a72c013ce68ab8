"""What a trial costs the database as its contents grow. These are counts, so no core need be idle.

python -m benchmarks.growth
"""

import argparse
import os
from contextlib import ExitStack
from unittest.mock import patch

import optuna

from benchmarks.throughput import Cluster, print_row
from optsvc.config.study_file import read_study
from tests.optsvc.cli import started, wait_for
from tests.optsvc.crowding import add_finished_studies, copy_first_trial
from tests.optsvc.studies import complete, execute, open_study

WORKERS, SLEEP, WINDOW = 4, 0.1, 20
CASES = {
    "200 trials": (200, False, 0),
    "100,000 trials": (100_000, False, 0),
    "100,000 trials, the second stranded": (100_000, True, 0),
    "200 trials, and 1,000 finished studies": (200, False, 1000),
}


def measure(trials: int, is_stranded: bool, studies: int) -> dict[str, float]:
    """With workers that serve any study, and a `tune` that follows this one."""
    with ExitStack() as stack:
        cluster = Cluster(stack, round_trip=0)
        db, name = cluster.db, f"growth-{WORKERS}-{SLEEP}"
        file = read_study(cluster.folder / "sleep.toml", name, sampler="random")
        complete(db, file, trials=1)
        study = open_study(db, file)
        # The stranded trial's heartbeat lasts so long, and a slow statement is not sent again.
        with patch.dict(os.environ, OPTSVC_GRACE_SECONDS="3600"):
            if is_stranded:
                db.beat([("stranded", 0, None)])
                db.claim(study.uid, "stranded")
            copy_first_trial(db, study, trials)
            add_finished_studies(db, file, studies)
        options = "--name", name, "--sampler", "random", "--workers", 0, "--storage", cluster.url
        tune = stack.enter_context(started("tune", "sleep.toml", *options, cwd=cluster.folder))
        wait_for(lambda: "Start workers" in tune.output())
        cluster.serve(study, WORKERS)
        latest = "FROM trial_user_attributes WHERE key = 'worker' AND trial_id > "
        query = (
            f"SELECT COUNT(DISTINCT value_json) {latest} (SELECT MAX(trial_id) - 20 FROM trials)"
        )
        wait_for(lambda: db.progress([study.uid])[0].complete > trials + 100)
        wait_for(lambda: execute(db, query) == WORKERS)  # each has read the history
        return cluster.measure(study.study_id, SLEEP, WINDOW)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for index, (name, case) in enumerate(CASES.items()):
        print_row({"Stored": name} | measure(*case), is_first=not index)


if __name__ == "__main__":
    main()
