"""Databases of other releases.

`saved/format-1-unfinished` holds dumps of what 0.1.0 wrote to each kind of database: a finished
study of a function, and three of six trials on the simulated dam of `saved/format-1`, with a fourth
leased to a dead worker and a fifth handed back. `saved/format-2` holds five of six trials of a
study with variants and a plug-in, and `saved/format-2-front` eight of ten with two objectives and a
constraint. Never write any of them again.
"""

import json
import math
import os
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from optuna.trial import TrialState
from sqlalchemy import Engine, create_engine, event, inspect

import optsvc
from objectives.errors import InputError
from optsvc.config.study_file import read_study
from optsvc.events import Reporter
from optsvc.storage.address import parse_address
from optsvc.storage.format_version import FORMAT_VERSION
from optsvc.storage.migrations import VERSION_TABLE
from optsvc.storage.schema import OURS
from optsvc.storage.store import Store, blank_trial
from tests.optsvc.cli import PATIENCE, at_once, started, wait_for
from tests.optsvc.studies import complete, execute, open_study, states, stock, user_study, work

SAVED = Path(__file__).parents[1] / "saved"
DAM = "simulated-hstt-guided-sao-seed0"
NEWER = "was written by a newer optsvc. Upgrade to use it."


def run_script(storage, script):
    if storage.startswith("postgresql"):
        with psycopg.connect(storage) as connection:
            connection.execute(script)
    else:
        with closing(sqlite3.connect(parse_address(storage).database)) as connection:
            connection.executescript(script)


def contents(storage):
    """Every row of every table, read without a store."""
    engine, found = create_engine(parse_address(storage)), {}
    with engine.connect() as connection:
        for name in inspect(connection).get_table_names():
            rows = connection.exec_driver_sql(f"SELECT * FROM {name}").mappings()
            found[name] = sorted(map(dict, rows), key=str)
    engine.dispose()
    return found


@pytest.fixture
def old(storage):
    dump = SAVED / "format-1-unfinished" / f"{storage.partition(':')[0]}.sql"
    run_script(storage, dump.read_text(encoding="utf-8"))
    return storage


def test_only_the_specifications_and_the_version_are_altered(old):
    before = contents(old)
    Store(old).close()
    after = contents(old)
    assert after.pop(VERSION_TABLE) == [{"version_num": str(FORMAT_VERSION)}]
    assert after.pop("optsvc_format") == [{"version": FORMAT_VERSION}]
    assert before.pop("optsvc_format") == [{"version": 1}]
    assert len(after.pop("optsvc_changes")) == len(before["trials"])
    for table in "optsvc_studies", "optsvc_leases":
        kept = [*before[table][0], "spec"]
        after[table] = [{k: v for k, v in row.items() if k in kept} for row in after[table]]
    for was, now in zip(before["optsvc_studies"], after["optsvc_studies"], strict=True):
        expected = json.loads(was.pop("plan"))
        if expected["name"] == DAM:
            expected["task"]["screen"] = False
        assert json.loads(now.pop("spec")) == expected
    assert {name: after.pop(name) for name in before} == before
    assert not any(after.values())


def test_an_unfinished_study_goes_on_with_its_leases(old, monkeypatch):
    monkeypatch.setenv("OPTSVC_GRACE_SECONDS", "1")
    with closing(Store(old)) as store:
        before = store.load(DAM)
        assert states(before.trials) == ["COMPLETE"] * 3 + ["RUNNING", "WAITING"]
        assert (before.progress.running, before.spec.task.screen) == (1, False)
        assert "node-a" in wait_for(store.silent_workers)
        store.release("node-a", "stopped answering")
        assert execute(store, "SELECT SUM(deaths) FROM optsvc_leases") == 2
        work(store)
        after = store.load(DAM)
        assert states(after.trials) == ["COMPLETE"] * 6
        assert after.trials[:3] == before.trials[:3]
        assert stock(store, DAM).trials == after.trials


def test_a_study_of_format_2_is_reported_and_goes_on_from_its_study_file(tmp_path):
    storage, folder = str(tmp_path / "studies.db"), SAVED / "format-2"
    run_script(storage, (folder / "studies.sql").read_text(encoding="utf-8"))
    before = Store(storage).load(None)
    assert (list(before.spec.plugins), list(before.spec.models)) == (
        ["own_sampler.py:eager"],
        ["cubic"],
    )
    assert optsvc.report(storage=storage, out=tmp_path / "out").best_value == before.best.value
    after = complete(before.store, read_study(folder / "study.toml"))
    assert states(after.trials) == ["COMPLETE"] * 6
    assert after.trials[:5] == before.trials[:5] == stock(after.store, after.spec.name).trials[:5]


def test_a_front_of_format_2_is_reported_and_goes_on(tmp_path):
    storage, folder = str(tmp_path / "studies.db"), SAVED / "format-2-front"
    run_script(storage, (folder / "studies.sql").read_text(encoding="utf-8"))
    before = Store(storage).load(None)
    assert (before.trials[1].constraints, before.trials[3].values[1]) == ({"fits": 1}, math.inf)
    pareto = optsvc.report(storage=storage, out=tmp_path / "out").pareto
    assert pareto["value_size"].tolist() == [64, 58, 4, 3, 1]
    [row] = optsvc.status(storage=storage).study_rows
    assert [trial["number"] for trial in row["front"]] == [4, 0, 6, 7, 5]
    after = complete(before.store, read_study(folder / "study.toml"))
    assert states(after.trials[8:]) == ["COMPLETE"] * 2
    assert after.trials[:8] == before.trials == stock(after.store, after.spec.name).trials[:8]


class NoteFile(Reporter):
    def __init__(self, path):
        self.path = path

    def note(self, text):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(f"{text}\n")


def open_and_read(storage, notes):
    assert [s.complete for s in Store(storage, reporter=NoteFile(notes)).progress()] == [3, 3]


def test_many_processes_open_it_at_once_and_one_upgrades_it(old, tmp_path):
    assert at_once(12, open_and_read, old, tmp_path / "notes") == [0] * 12
    assert (tmp_path / "notes").read_text(encoding="utf-8").count("Upgraded") == 1


def die_at_the_last_statement(storage):
    @event.listens_for(Engine, "after_cursor_execute")
    def die(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO optsvc_format"):
            os.kill(os.getpid(), signal.SIGKILL)

    Store(storage)


def test_an_interrupted_upgrade_changes_nothing_and_is_repeated(old):
    before = contents(old)
    assert at_once(1, die_at_the_last_statement, old) == [-signal.SIGKILL]
    assert contents(old) == before
    with closing(Store(old)) as store:
        assert store.load(DAM).progress.complete == 3


@contextmanager
def heartbeats_of_an_old_worker(storage):
    now = "EXTRACT(EPOCH FROM now())" if storage.startswith("postgresql") else "unixepoch()"
    run_script(storage, f"UPDATE optsvc_workers SET expires = {now} + {PATIENCE}")
    ended = threading.Event()

    def beat():
        while not ended.wait(0.1):
            run_script(storage, "UPDATE optsvc_workers SET expires = expires + 0.1")

    thread = threading.Thread(target=beat)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        run_script(storage, f"UPDATE optsvc_workers SET expires = {now} + 3")


def test_live_workers_of_an_older_release_are_not_stopped_but_dead_ones_do_not_count(old):
    with heartbeats_of_an_old_worker(old), pytest.raises(InputError, match="older optsvc on node"):
        Store(old)
    assert contents(old)["optsvc_format"] == [{"version": 1}]
    Store(old).close()
    assert contents(old)["optsvc_format"] == [{"version": FORMAT_VERSION}]


def differences_from_the_declared_tables(store):
    options = {"include_name": lambda name, kind, _: kind != "table" or name in OURS.tables}
    with store._db.engine.connect() as connection:
        return compare_metadata(MigrationContext.configure(connection, opts=options), OURS)


def test_the_migrations_make_the_declared_tables(db):
    assert not differences_from_the_declared_tables(db)
    assert execute(db, f"SELECT version_num FROM {VERSION_TABLE}") == str(FORMAT_VERSION)
    migrations = Path(sys.modules["optsvc.storage.migrations"].__file__).with_name("versions")
    assert len(list(migrations.glob("v*.py"))) == FORMAT_VERSION


def test_a_current_database_opens_without_alembic(sqlite):
    program = (
        "import sys; from optsvc.storage.store import Store; Store(sys.argv[1]).progress(); "
        "sys.exit('alembic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program, sqlite.shown_url]).returncode == 0


@pytest.mark.parametrize("change", ["", "ALTER TABLE optsvc_studies RENAME uid TO identity"])
def test_a_later_upgrade_stops_all_reading_and_writing_of_studies(db, storage, tmp_path, change):
    study = open_study(db, user_study(tmp_path))
    lease, _ = db.claim(study.uid, "a")
    trial = blank_trial(lease.trial_id, 0, TrialState.FAIL)
    trial.user_attrs["seen"] = True
    run_script(storage, f"UPDATE optsvc_format SET version = version + 1; {change}")
    before = contents(storage)
    for action in (
        db.progress,
        lambda: db.claim(study.uid, "b"),
        lambda: db.finish(lease, trial),
        lambda: db.release("a"),
        lambda: db.beat([("a", 1, None)]),
    ):
        with pytest.raises(InputError, match=NEWER):
            action()
    assert not db.publish(lease, trial, None)
    db.try_release(["a"])
    assert contents(storage) == before


def test_a_running_worker_leaves_with_one_line_after_a_later_upgrade(sqlite, tmp_path):
    with started("worker", "--storage", sqlite.shown_url, cwd=tmp_path) as worker:
        wait_for(lambda: "Serving" in worker.output())
        execute(sqlite, "UPDATE optsvc_format SET version = version + 1")
        assert worker.wait(PATIENCE) == 2
        assert worker.output().splitlines()[1:] == [f"error: {sqlite.shown_url} {NEWER}"]


def test_the_upgrade_leaves_out_a_foreign_trial(old):
    run_script(
        old,
        f"""INSERT INTO trials (trial_id, number, study_id, state)
        SELECT 99, 5, study_id, 'COMPLETE' FROM studies WHERE study_name = '{DAM}';
        INSERT INTO trial_values VALUES (99, 99, 0, 5.66, 'FINITE')""",
    )
    stored = Store(old).load(DAM)
    assert (len(stored.trials), stored.progress.complete, stored.progress.created) == (5, 3, 6)
    assert stored.progress.best == stored.best.value < 1


def test_what_0_1_0_ran_counts_against_a_budget_in_time(old):
    store = Store(old)
    for study in store.progress():
        ended = [trial for trial in store.load(study.name).trials if trial.state.is_finished()]
        assert study.seconds == pytest.approx(sum(t.duration.total_seconds() for t in ended))
        assert study.seconds > 0
