"""How long a checkpoint holds a training up, and how long it takes to go on from one.

python -m benchmarks.checkpoints [--megabytes 1 100 500]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.throughput import print_row
from objectives.checkpoint import Checkpoint
from optsvc.storage.store import Lease, Store, StoredCheckpoint
from tests.optsvc.postgres import postgres_server
from tests.optsvc.studies import open_study, take, user_study


class EveryStep:
    """Keeps each checkpoint as a worker does."""

    most_bytes = 2**40

    def __init__(self, db: Store, lease: Lease) -> None:
        self.db, self.lease = db, lease

    def load(self) -> Mapping[str, bytes]:
        stored = self.db.load_checkpoint(self.lease)
        return stored.files if stored else {}

    def is_due(self) -> bool:
        return True

    def save(self, loops: Mapping[str, bytes]) -> None:
        assert self.db.save_checkpoint(self.lease, StoredCheckpoint({}, loops))

    def give_up(self, reason: str) -> None:
        raise RuntimeError(reason)


def measure(keeper: EveryStep, megabytes: int) -> dict[str, float]:
    """Of random numbers, which like weights do not compress."""
    rng = np.random.default_rng(0)
    weights = {str(place): rng.random(250_000, np.float32) for place in range(megabytes)}
    steps = Checkpoint(keeper).resumable(range(2), {"weights": weights})
    next(steps)
    started, cpu = time.perf_counter(), time.process_time()
    next(steps)
    saved, saving_cpu = time.perf_counter(), time.process_time() - cpu
    del steps, weights
    restored: dict[str, np.ndarray] = {}
    assert next(Checkpoint(keeper).resumable(range(2), {"weights": restored})) == 1
    assert len(restored) == megabytes
    return {
        "Saving, s": saved - started,
        "Worker's CPU, s": saving_cpu,
        "Loading, s": time.perf_counter() - saved,
        "Peak memory so far, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[1, 100, 500])
    sizes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as folder, postgres_server() as server:
        addresses = {"SQLite": f"{folder}/studies.db", "PostgreSQL": server.new_database()}
        for index, (size, kind) in enumerate((s, k) for s in sizes for k in addresses):
            with closing(Store(addresses[kind], create=True)) as db:
                study = open_study(db, user_study(Path(folder)))
                figures = measure(EveryStep(db, take(db, study, "a worker")), size)
                db.delete(study)
            print_row({"Database": kind, "State, MB": size} | figures, is_first=not index)


if __name__ == "__main__":
    main()
