"""Small studies, and a worker that runs them in the test's own process."""

import json
import textwrap
from contextlib import suppress

import optuna
from optuna.trial import TrialState

from objectives.settings import TaskSettings
from objectives.task import Task
from optsvc.api.running import submit
from optsvc.config.plugins import LocalCode
from optsvc.config.study_file import StudyFile, read_study, search_settings
from optsvc.events import Reporter
from optsvc.problems import describe_problem, local_problem
from optsvc.storage.store import blank_trial
from optsvc.workers.conduct import Conduct, new_site
from optsvc.workers.judge import Restart
from optsvc.workers.messages import Message, Parent
from optsvc.workers.worker import Assignment, Worker

PARABOLA = 'return trial.suggest_float("x", -5, 5) ** 2'


def user_study(folder, body=PARABOLA, **search):
    """Writes study.toml, and code.py with `body` as its objective."""
    head = "import os, pathlib, signal, sys, time\nimport optuna\n\ndef f(trial):\n"
    code = head + textwrap.indent(textwrap.dedent(body), "    ") + "\n"
    (folder / "code.py").write_text(code, encoding="utf-8")
    table = {"objective": "code.py:f", "direction": "minimize", "sampler": "sao", "trials": 5}
    lines = [f"{key} = {json.dumps(value)}" for key, value in (table | search).items()]
    (folder / "study.toml").write_text("\n".join(["[search]", *lines]), encoding="utf-8")
    return read_study(folder / "study.toml")


def dam_study(record, task=None, **search):
    settings = search_settings({"model": "hst", "sampler": "sao", "trials": 4} | search)
    return StudyFile("dam", settings, Task(record, task or TaskSettings()).settings, record)


def open_study(db, file, **changes):
    return submit(db, [local_problem(file, **changes)], Reporter())[0]


def work(db, code=None, **assignment):
    """Serve until nothing is open, with a new `Worker` for each restart. Returns the notes."""
    conduct, told = Conduct(f"{new_site()}-1"), []
    assignment = Assignment(code or LocalCode(), exit_when_idle=True, **assignment)
    while True:
        db.beat([(name := conduct.next_name(), 0, None)])
        with suppress(Restart):
            Worker(db, name, assignment, Parent(told.append), conduct).serve()
            return [value for message, value in told if message == Message.NOTE]


def complete(db, file, **changes):
    study = open_study(db, file, **changes)
    work(db, file.code)
    return db.load(study.name)


def problem_of(stored, code=None):
    return describe_problem(stored.spec, stored.store.data, code or LocalCode())


def stock(db, name):
    """The study as stock Optuna reads it."""
    return optuna.load_study(study_name=name, storage=db.optuna_storage())


def execute(db, statement):
    """Plain SQL on the store's own connection. Returns the first value, if there is any."""

    def run(connection):
        result = connection.exec_driver_sql(statement)
        return result.scalar() if result.returns_rows else None

    return db._db.read(run)


def states(trials):
    return [trial.state.name for trial in trials]


def result(lease, value, x=1.0):
    trial = blank_trial(lease.trial_id, lease.number, TrialState.COMPLETE)
    trial.value, trial.params = value, {"x": x}
    trial.distributions = {"x": optuna.distributions.FloatDistribution(-5, 5)}
    return trial


def take(db, study, worker):
    claimed = db.claim(study.uid, worker)
    return claimed and claimed[0]
