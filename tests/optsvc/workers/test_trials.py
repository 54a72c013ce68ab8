"""What an objective does in a trial, and what is stored of it."""

import json
import math
import time

import optuna
import pytest

import optsvc
from objectives.errors import InputError
from optsvc.config.pruners import PRUNERS
from optsvc.storage.progress import HOPELESS_FAILURES
from optsvc.workers import publisher
from tests.optsvc.studies import complete, open_study, states, stock, user_study, work

EVERYTHING = """
    x = trial.suggest_float("x", 1e-3, 1, log=True)
    n = trial.suggest_int("it's n", 0, 90, step=3)
    trial.suggest_categorical("kind", ["a:b", None, True, 0.5])
    trial.set_user_attr("note", {"é": (1, None), "nul": "\\0"})
    for step, value in enumerate([x, float("nan"), float("-inf"), n]):
        trial.report(value, step)
    if trial.number == 1:
        raise optuna.TrialPruned
    return float("inf") if trial.number == 2 else x + n
"""


def test_stock_optuna_reads_what_workers_write(db, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    time.tzset()
    try:
        stored = complete(db, user_study(tmp_path, EVERYTHING))
        trials = stock(db, stored.spec.name).trials
    finally:
        monkeypatch.undo()
        time.tzset()
    assert states(trials) == ["COMPLETE", "PRUNED", "COMPLETE", "COMPLETE", "COMPLETE"]
    assert trials[2].value == math.inf
    for theirs, ours in zip(trials, stored.trials, strict=True):
        assert math.isnan(theirs.intermediate_values.pop(1))
        assert math.isnan(ours.intermediate_values.pop(1))
        assert theirs == ours
        x, n = theirs.params["x"], theirs.params["it's n"]
        assert theirs.intermediate_values == {0: x, 2: -math.inf, 3: n}
        assert theirs.user_attrs["note"] == {"é": [1, None], "nul": "\0"}
        assert {"generation", "group"} <= set(theirs.user_attrs)
    assert trials[0].value == trials[0].params["x"] + trials[0].params["it's n"]
    assert stock(db, stored.spec.name).best_trial.number == stored.best.number


def test_a_running_trial_shows_its_parameters_and_curve(db, storage, tmp_path, monkeypatch):
    monkeypatch.setattr(publisher, "CURVE_SECONDS", 0)
    storage = storage.replace("postgresql:", "postgresql+psycopg:")  # for SQLAlchemy 2.0
    body = f"""
        x = trial.suggest_float("x", 0, 1)
        trial.report(0.5, 0), trial.report(0.25, 1)
        seen = optuna.load_study(study_name=trial.study.study_name, storage={storage!r}).trials[0]
        return float((seen.params, seen.intermediate_values) == ({{"x": x}}, {{0: 0.5, 1: 0.25}}))
    """
    assert complete(db, user_study(tmp_path, body, trials=1)).best.value == 1


@pytest.mark.parametrize(
    ("mistake", "reason"),
    [
        ("raise FloatingPointError('diverged')", "FloatingPointError: diverged (code.py, line"),
        ("bytearray(2**60)", "out of memory"),
        ("return float('nan')", "returned nan"),
        ("return", "returned None"),
        ("return 1, 2", "returned (1, 2)"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("trial.set_user_attr('a', object())", "not JSON serializable"),
        ("trial.set_user_attr('a' * 600, 1)", "at most 512"),
    ],
)
def test_a_trial_fails_alone_with_its_reason(sqlite, tmp_path, mistake, reason):
    body = f"if trial.number == 1:\n    {mistake}\nreturn trial.suggest_float('x', 0, 1)"
    stored = complete(sqlite, user_study(tmp_path, body, trials=3))
    assert states(stored.trials) == ["COMPLETE", "FAIL", "COMPLETE"]
    assert reason in stored.trials[1].user_attrs["failure"]
    assert stored.progress.state == "finished"


def test_a_hopeless_study_stops_early_and_starts_afresh_once_mended(db, tmp_path):
    stored = complete(db, user_study(tmp_path, "raise KeyError('column')", trials=500))
    assert (stored.progress.state, len(stored.trials)) == ("failed", HOPELESS_FAILURES)
    assert stored.failures().startswith("10 × KeyError: 'column'")
    assert states(complete(db, user_study(tmp_path, trials=3)).trials) == ["COMPLETE"] * 3


@pytest.mark.parametrize("pruner", [name for name in PRUNERS if name != "hopeless"])
def test_each_pruner_prunes_within_the_budget(sqlite, tmp_path, pruner):
    body = """
        x = trial.suggest_float("x", 0, 1)
        for step in range(9):
            trial.report(x + 0.01 * step, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return x + 0.08
    """
    options = {"upper": 0.5} if pruner == "threshold" else {}
    stored = complete(
        sqlite, user_study(tmp_path, body, trials=20), pruner=pruner, pruner_options=options
    )
    assert len(stored.evaluated) == 20
    assert (stored.progress.pruned > 0) == (pruner != "none")
    assert stored.best.state.name == "COMPLETE"


def test_a_pruned_value_is_never_the_best(sqlite, tmp_path):
    body = "trial.report(-1, 0)\nif trial.number:\n    raise optuna.TrialPruned\nreturn 5"
    stored = complete(sqlite, user_study(tmp_path, body))
    assert (stored.trials[1].value, stored.best.value) == (-1, 5)


def test_an_objective_may_name_its_attributes_as_the_service_does(sqlite, tmp_path):
    body = """
        trial.set_user_attr("failure", 0.01)
        trial.set_user_attr("abandoned", 3)
        return 1
    """
    file = user_study(tmp_path, body, trials=1)
    study = open_study(sqlite, file)
    assert work(sqlite, file.code, log_trials=True) == [f"{study.name}: trial 0 scored 1"]
    assert len(sqlite.load(study.name).evaluated) == 1


def test_a_trial_that_breaks_a_constraint_is_never_the_best(db, tmp_path):
    body = """
        trial.set_constraint("excess", [1e999, 1e-9, 0, -1e-9, 2][trial.number])
        return trial.number
    """
    stored = complete(db, user_study(tmp_path, body))
    assert stored.best.value == stored.progress.best == 2


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
@pytest.mark.parametrize(
    ("value", "excess"),
    [
        ("number", "abs(number - 18) - 1"),
        ("number", "1"),
        ("[-1e999, 0, 1e999][number % 3]", "0"),
        ("[-1e999, -1, 1, 1e999][number % 4]", "number % 4 in (0, 3)"),
    ],
)
def test_the_database_finds_the_value_of_the_best_trial(db, tmp_path, direction, value, excess):
    body = f"number = trial.number\ntrial.set_constraint('excess', float({excess}))\nreturn {value}"
    stored = complete(db, user_study(tmp_path, body, trials=36, direction=direction))
    assert stored.progress.complete == 36
    assert stored.progress.best == (stored.best and stored.best.value)
    json.dumps(optsvc.status(storage=db.secret_url).to_dict(), allow_nan=False)


@pytest.mark.parametrize("sampler", ["sao", "pso", "tpe", "random"])
def test_workers_that_share_a_seed_do_not_repeat_each_other(sqlite, tmp_path, sampler):
    file = user_study(tmp_path, sampler=sampler)
    for trials in 3, 6, 9:  # each is a new worker
        stored = complete(sqlite, file, trials=trials)
    assert len({trial.params["x"] for trial in stored.trials}) == 9


def test_a_worker_does_not_copy_the_history(sqlite, tmp_path, monkeypatch):
    file = user_study(tmp_path, trials=60)
    open_study(sqlite, file)
    copies = []
    monkeypatch.setattr(
        optuna.trial.FrozenTrial, "__deepcopy__", lambda t, _: copies.append(t) or t, False
    )
    work(sqlite, file.code)
    assert len(copies) <= 60


def test_an_objective_can_enqueue_annotate_and_stop_its_study(db, tmp_path):
    body = """
        if trial.number == 0:
            trial.study.enqueue_trial({"x": 0.125})
            trial.study.set_user_attr("seen", [1])
        if trial.number == 2:
            trial.study.stop()
        return trial.suggest_float("x", 0, 1)
    """
    stored = complete(db, user_study(tmp_path, body))
    assert (stored.progress.state, len(stored.trials)) == ("stopped", 3)
    assert stored.trials[1].value == 0.125
    assert stock(db, stored.spec.name).user_attrs["seen"] == [1]


def test_a_stopped_study_waits_and_is_continued(db, tmp_path):
    file = user_study(tmp_path)
    study = open_study(db, file)
    db.stop(study.uid)
    work(db, file.code)
    assert (db.progress()[0].state, db.progress()[0].created) == ("stopped", 0)
    assert complete(db, file).progress.evaluated == 5


def test_the_time_limit_runs_from_the_first_trial_and_anew_on_resuming(db, tmp_path):
    file = user_study(tmp_path, "time.sleep(0.25)\nreturn 1", time_limit=0.2)
    study = open_study(db, file)
    time.sleep(0.3)
    work(db, file.code)
    assert (db.progress()[0].state, len(db.load(study.name).trials)) == ("out of time", 1)
    assert complete(db, file).progress.evaluated == 2


def test_a_worker_runs_only_the_code_that_it_was_given(sqlite, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = user_study(tmp_path)
    with file.code.objective.path.open("a", encoding="utf-8") as code:
        code.write("pathlib.Path('imported').touch()\n")
    study = open_study(sqlite, file)
    assert "needs --objective" in work(sqlite)[0]
    (tmp_path / "other").mkdir()
    assert "other code" in work(sqlite, user_study(tmp_path / "other", "return 0").code)[0]
    with pytest.raises(InputError, match="needs --objective"):
        work(sqlite, study=study.name)
    assert not (tmp_path / "imported").exists()
    assert sqlite.progress()[0].created == 0


def test_a_worker_does_not_wait_for_a_study_that_it_cannot_serve(sqlite, tmp_path):
    sqlite.claim(open_study(sqlite, user_study(tmp_path, trials=1)).uid, "another worker")
    [note] = work(sqlite)
    assert "needs --objective" in note


def test_a_worker_serves_all_studies_or_the_named_one(sqlite, tmp_path):
    file = user_study(tmp_path, trials=2)
    names = [open_study(sqlite, file, seed=seed).name for seed in range(3)]
    work(sqlite, file.code, study=names[1])
    assert [study.evaluated for study in sqlite.progress()] == [0, 2, 0]
    work(sqlite, file.code)
    assert [study.evaluated for study in sqlite.progress()] == [2, 2, 2]
