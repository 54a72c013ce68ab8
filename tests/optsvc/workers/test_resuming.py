"""Trainings that lose their worker, and go on at another."""

import json
import signal
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import optuna
import pytest
import safetensors.numpy

import optsvc
from objectives.simulation import simulate_dam
from optsvc.api.running import run
from optsvc.config.plugins import LocalCode
from optsvc.config.study_file import read_study
from optsvc.events import Reporter
from optsvc.problems import local_problem
from optsvc.storage.store import Store
from optsvc.workers.conduct import Conduct
from optsvc.workers.judge import Judge
from optsvc.workers.messages import Parent
from optsvc.workers.trial_runner import TrialRunner
from tests.optsvc.cli import PATIENCE, send, started, wait_for
from tests.optsvc.studies import (
    complete,
    dam_study,
    execute,
    open_study,
    stock,
    take,
    user_study,
    work,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")

TRAINING = """
    import numpy as np, optsvc
    from optsvc.workers import checkpoints

    checkpoints.TRAINING_PER_SAVE = 0
    here, rate = pathlib.Path(__file__).parent, trial.suggest_float("rate", 0, 1)
    weights, rng = np.zeros(3), np.random.default_rng(0)
    trial.set_user_attr("best", None), trial.set_constraint("early", -1)
    for epoch in optsvc.resumable(trial, range(6), weights=weights, rng=rng):
        with open(here / "epochs", "a") as log:
            log.write(str(epoch))
        weights += rate * rng.normal(size=3)
        trial.report(weights.sum(), epoch)
        if epoch == 1:
            trial.set_user_attr("best", epoch), trial.set_constraint("late", -2)
            optsvc.keep_artifact(trial, "best.safetensors", dict(weights=weights))
        if epoch == 3 and not (here / "hit").exists():
            print("before the accident")
            (here / "hit").touch()
            {accident}
        while epoch == 4 and (here / "hold").exists():
            time.sleep(0.01)
    return weights.sum()
"""
ALWAYS = {"trials": 1, "checkpoint_every": 1e-9}
NETWORK = """
import os, pathlib, signal
import safetensors.numpy
from objectives.models import model_class
from optsvc.workers import checkpoints

checkpoints.TRAINING_PER_SAVE = 0
HERE = pathlib.Path(__file__).parent

class Mortal(model_class("sagru")):
    def fit(self, record, on_epoch=None):
        def after(epoch):
            with open(HERE / "epochs", "a") as log:
                log.write(str(epoch))
            if epoch == 4 and not (HERE / "hit").exists():
                (HERE / "hit").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            on_epoch(epoch)

        super().fit(record, after)
        safetensors.numpy.save_file(self.state(), HERE / "weights")
"""


@pytest.fixture(autouse=True)
def no_pause_between_checkpoints(monkeypatch):
    """The objectives set this for their own processes. Here it is undone afterwards."""
    monkeypatch.setattr("optsvc.workers.checkpoints.TRAINING_PER_SAVE", 0)


def training(folder, accident, **search):
    return user_study(folder, TRAINING.format(accident=accident), **ALWAYS | search)


@pytest.fixture
def interrupted(sqlite, tmp_path):
    """A study file and its study, whose one trial waits with a checkpoint before epoch 3."""
    study = open_study(sqlite, file := training(tmp_path, "raise KeyboardInterrupt"))
    with pytest.raises(KeyboardInterrupt):
        work(sqlite, file.code)
    sqlite.release(sqlite.live_workers()[0]["worker"])
    return file, study


def assert_as_unbroken(db, study, folder, epochs):
    [trial] = stock(db, study.name).trials
    steps = trial.params["rate"] * np.random.default_rng(0).normal(size=(6, 3))
    assert trial.intermediate_values == dict(enumerate(steps.cumsum(axis=0).sum(axis=1)))
    assert (trial.value, trial.user_attrs["best"]) == (trial.intermediate_values[5], 1)
    assert trial.constraints == {"early": -1, "late": -2}
    best = safetensors.numpy.load(db.artifact(study.uid, 0, "best.safetensors"))
    np.testing.assert_equal(best["weights"], steps[:2].sum(axis=0))
    assert (folder / "epochs").read_text(encoding="utf-8") == epochs
    assert execute(db, "SELECT count(*) FROM optsvc_attachments") == 2  # with its log
    return trial


def test_a_killed_network_ends_with_the_weights_and_curve_of_an_unbroken_one(sqlite, tmp_path):
    (tmp_path / "mortal.py").write_text(NETWORK, encoding="utf-8")
    code, ends = LocalCode.named([f"{tmp_path}/mortal.py:Mortal"]), []
    file = dam_study(simulate_dam(years=3), ranges={"epochs": 5}, workers=1, **ALWAYS)
    search = file.search.model_copy(update={"model": "mortal.py:Mortal"})
    file = replace(file, search=search, code=code)
    for db in sqlite, Store(str(tmp_path / "unbroken.db"), create=True):
        if ends:
            complete(db, file)
        else:
            run(db, [local_problem(file)], Reporter())
        ends.append((db.load(None).trials[0], (tmp_path / "weights").read_bytes()))
    (resumed, weights), (unbroken, expected) = ends
    assert weights == expected and resumed.value == unbroken.value
    assert resumed.intermediate_values == unbroken.intermediate_values
    assert (resumed.user_attrs["resumes"], "resumes" in unbroken.user_attrs) == (1, False)
    assert (tmp_path / "epochs").read_text(encoding="utf-8") == "1234" + "45" + "12345"


def test_a_killed_objective_keeps_its_curve_attributes_artifacts_and_log(db, tmp_path):
    file = training(tmp_path, "os.kill(os.getpid(), signal.SIGKILL)", workers=1)
    [study] = run(db, [local_problem(file)], Reporter())
    trial = assert_as_unbroken(db, study, tmp_path, "0123" + "345")
    first, death, resumed = db.attachment(study.uid, 0, "log").decode().splitlines()
    assert first == "before the accident" and "was killed" in death
    assert resumed.startswith(f"[Worker {trial.user_attrs['worker']} went on from")


@pytest.mark.parametrize("to_all", [False, True], ids=["Ctrl-C", "a scheduler's SIGTERM"])
def test_a_worker_that_is_ended_takes_a_last_checkpoint(sqlite, tmp_path, to_all):
    waits = "while not trial.checkpoint._keeper.is_due(): time.sleep(0.01)"
    study = open_study(sqlite, file := training(tmp_path, waits, checkpoint_every="1d"))
    (tmp_path / "hold").touch()
    options = "--storage", sqlite.shown_url, "--objective", "code.py:f"
    with started("worker", *options, cwd=tmp_path, env={"OPTSVC_GRACE_SECONDS": "3600"}) as worker:
        wait_for((tmp_path / "hit").exists)
        children = worker.children()
        send(signal.SIGTERM, [worker, *children]) if to_all else send(signal.SIGINT, [worker])
        worker.wait(PATIENCE)
        assert not any(child.is_running() for child in children)
    for name in "hold", "epochs":
        (tmp_path / name).unlink()
    work(sqlite, file.code)
    assert_as_unbroken(sqlite, study, tmp_path, "45")


@pytest.mark.parametrize(
    ("facts", "reason"),
    [({"code": {"version": "0.0"}}, "other code"), ({"params": {"rate": 2}}, "other parameters")],
)
def test_a_checkpoint_of_another_training_is_not_used(sqlite, interrupted, tmp_path, facts, reason):
    file, study = interrupted
    stored = sqlite.load_checkpoint(lease := take(sqlite, study, "edits"))
    sqlite.save_checkpoint(lease, replace(stored, facts=stored.facts | facts))
    sqlite.release("edits")
    work(sqlite, file.code)
    assert_as_unbroken(sqlite, study, tmp_path, "0123" + "012345")
    assert reason in sqlite.attachment(study.uid, 0, "log").decode()


@pytest.mark.parametrize(("error", "epochs"), [("OSError", "345"), ("ValueError", "012345")])
def test_a_second_opinion_starts_again_unless_the_machine_failed(sqlite, tmp_path, error, epochs):
    study = open_study(sqlite, file := training(tmp_path, f"raise {error}"))
    sqlite.beat([("other-1.1", 0, None)])
    sqlite.choose_study("other-1.1", [study])
    conduct, parent = Conduct("bad-1"), Parent(lambda _message: None)
    runner = TrialRunner(sqlite, study, file.code, parent, Judge(sqlite, "bad", conduct, parent))
    assert runner.run(*sqlite.claim(study.uid, "bad-1.1", runner.local.history)) is None
    work(sqlite, file.code)
    assert_as_unbroken(sqlite, study, tmp_path, "0123" + epochs)


def test_earlier_attempts_count_towards_a_trials_time(sqlite, interrupted):
    file, study = interrupted
    stored = sqlite.load_checkpoint(lease := take(sqlite, study, "edits"))
    sqlite.save_checkpoint(lease, replace(stored, facts=stored.facts | {"seconds": 7200}))
    sqlite.release("edits")
    assert complete(sqlite, file, checkpoint_every="5m").trials[0].user_attrs["seconds"] > 7200


def test_a_state_beyond_the_limit_trains_on_without_checkpoints(sqlite, tmp_path):
    study = open_study(sqlite, file := training(tmp_path, "pass", checkpoint_limit=0.001))
    [note] = work(sqlite, file.code)
    assert "does not fit into checkpoint_limit" in note
    assert_as_unbroken(sqlite, study, tmp_path, "012345")


def keeping(trial):
    for epoch in optsvc.resumable(trial, range(2)):
        optsvc.keep_artifact(trial, f"of-{trial.number}.txt", b"epoch %d" % epoch)
    return -trial.number


def test_results_have_the_best_trials_artifacts_and_an_export_all(sqlite, tmp_path):
    body = """
        import optsvc
        optsvc.keep_artifact(trial, f"of-{trial.number}.txt", b"%d" % trial.number)
        return trial.suggest_float("x", 0, 1) - trial.number
    """
    where = {"storage": sqlite.shown_url, "out": tmp_path / "out"}
    for trials in 1, 2:
        complete(sqlite, user_study(tmp_path, body, trials=trials))
        result = optsvc.report(**where)
    assert list(result.artifacts.values()) == list((result.folder / "best_artifacts").iterdir())
    assert result.artifacts["of-1.txt"].read_bytes() == b"1"
    _, listing, folder = optsvc.export(**where | {"out": tmp_path / "export"})
    names = [trial["artifacts"] for trial in json.loads(listing.read_bytes())["trials"]]
    assert names == [["of-0.txt"], ["of-1.txt"]] and (folder / "0/of-0.txt").read_bytes() == b"0"
    listing.unlink()
    with pytest.raises(optsvc.InputError, match="no earlier result"):
        optsvc.export(**where | {"out": tmp_path / "export"})


def test_the_example_keeps_weights_that_give_its_value(sqlite):
    import safetensors.torch
    from torch import nn

    file = read_study(Path(__file__).parents[3] / "examples/long_training/study.toml")
    stored = complete(sqlite, file, trials=1, ranges={"units": 16})
    model = nn.Sequential(nn.Linear(64, 16), nn.ReLU(), nn.Identity(), nn.Linear(16, 10))
    kept = sqlite.artifact(stored.progress.uid, 0, "best.safetensors")
    model.load_state_dict(safetensors.torch.load(kept))
    names = file.code.objective.load().__globals__
    images, labels = (names[each][names["TRAINING_ROWS"] :] for each in ("IMAGES", "LABELS"))
    loss = nn.functional.cross_entropy(model(images), labels).item()
    assert loss == pytest.approx(stored.best.value) and loss < 0.6


def test_stock_optuna_runs_the_same_objective():
    (study := optuna.create_study()).optimize(keeping, n_trials=2)
    assert study.best_value == -1 and not study.best_trial.system_attrs


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda trial: optsvc.resumable(trial, 10), "such as range"),
        (lambda _: optsvc.resumable(range(2), range(2)), "takes the trial first"),
        (lambda trial: optsvc.keep_artifact(trial, "../up", b""), "cannot name an artifact"),
        (lambda trial: optsvc.keep_artifact(trial, "a.txt", "a.txt"), "Give bytes, a Path"),
        (lambda trial: optsvc.keep_artifact(trial, "a.pt", {"w": np.ones(1)}), ".safetensors"),
    ],
)
def test_a_wrong_call_is_explained(call, message):
    with pytest.raises(optsvc.InputError, match=message):
        call(optuna.trial.FixedTrial({}))


def test_artifacts_beyond_the_limit_fail_their_trial(sqlite, tmp_path, monkeypatch):
    monkeypatch.setattr("optsvc.workers.study_copy.ARTIFACT_MEGABYTES", 1)
    body = """
        import optsvc
        for name in "aab":
            optsvc.keep_artifact(trial, name, bytes(600_000))
    """
    assert (
        "with 'b' the trial's" in complete(sqlite, user_study(tmp_path, body, trials=1)).failures()
    )
