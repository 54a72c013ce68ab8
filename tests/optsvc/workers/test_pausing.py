"""Trials that `curves` pauses, and those that go on from their checkpoints."""

import sys
from collections import Counter

import numpy as np
import pytest
from optuna.trial import TrialState

import optsvc
from optsvc.events import Reporter
from optsvc.storage.store import INHERITED_STEPS, History, StoredCheckpoint
from samplers.core.pauses import PAUSED, continued_from, is_paused, resumable
from samplers.pausing import MOST_KEPT
from tests.optsvc.studies import (
    complete,
    dam_study,
    execute,
    open_study,
    problem_of,
    result,
    stock,
    take,
    user_study,
    work,
)

EPOCHS = 20
TRAINING = """
    import numpy as np, optsvc

    here, x = pathlib.Path(__file__).parent, trial.suggest_float("x", -5, 5)
    state = dict(origin=trial.number, gap=8.0, ballast=np.zeros({ballast}))
    for epoch in {loop}:
        if "continues" in trial.user_attrs and epoch == 5 and not (here / "hit").exists():
            (here / "hit").touch()
            {accident}
        with open(here / "epochs", "a") as log:
            print(state["origin"], epoch, file=log)
        trial.report(loss := x**2 + state["gap"], epoch)
        if trial.should_prune():
            raise optuna.TrialPruned
        state["gap"] *= 0.8  # after the pruner's turn, as a scheduler's step often is
    return loss
"""
RESUMABLE = f"optsvc.resumable(trial, range({EPOCHS}), state=state)"
HEADS = "SELECT count(*) FROM optsvc_attachments WHERE name LIKE 'checkpoint/%%/0'"


def training(folder, accident="pass", loop=RESUMABLE, ballast=1, **search):
    body = TRAINING.format(accident=accident, loop=loop, ballast=ballast)
    return user_study(folder, body, **{"pruner": "curves", "sampler": "guided-sao"} | search)


def trained(folder):
    """How often each epoch of each training has been run."""
    return Counter((folder / "epochs").read_text(encoding="utf-8").splitlines())


def assert_whole_curves(trials):
    for trial in trials:
        gaps = 8 * 0.8 ** np.arange(len(trial.intermediate_values))
        expected = dict(enumerate(trial.params["x"] ** 2 + gaps))
        assert trial.intermediate_values == pytest.approx(expected)


def test_a_promising_trial_goes_on_and_no_epoch_is_run_twice(db, tmp_path):
    stored = complete(db, training(tmp_path, trials=30))
    trials = stock(db, stored.progress.name).trials
    continued = [trial for trial in trials if continued_from(trial) is not None]
    assert len(trials) == 30 and TrialState.COMPLETE in [trial.state for trial in continued]
    for trial in continued:
        earlier = trials[trial.user_attrs["continues"]]
        assert (earlier.state, earlier.params) == (TrialState.PRUNED, trial.params)
        assert trial.last_step > earlier.last_step and "resumes" not in trial.user_attrs
    assert_whole_curves(trials)
    assert trained(tmp_path).total() == len(trained(tmp_path)) == stored.progress.epochs < 400
    assert stored.best.last_step == EPOCHS - 1
    assert execute(db, HEADS) == len(resumable(trials)) <= MOST_KEPT
    assert sum(map(is_paused, trials)) - len(continued) > len(resumable(trials)) > 0


def test_the_kept_checkpoints_fit_the_limit_together(sqlite, tmp_path):
    file = training(tmp_path, ballast=20_000, checkpoint_limit=0.6, trials=24)
    trials = complete(sqlite, file).trials
    assert max(len(resumable(trials[:count])) for count in range(24)) == 3
    assert execute(sqlite, HEADS) == len(resumable(trials))


@pytest.mark.parametrize(
    "without",
    [{"loop": f"range({EPOCHS})"}, {"checkpoint_limit": 0}, {"checkpoint_limit": 1e-4}],
)
def test_without_checkpoints_no_promising_trial_is_stopped(sqlite, tmp_path, without):
    stored = complete(sqlite, training(tmp_path, trials=15, **without))
    assert stored.progress.pruned and not any(PAUSED in t.system_attrs for t in stored.trials)
    assert min(abs(trial.params["x"]) for trial in stored.trials) == pytest.approx(
        abs(stored.best.params["x"]), abs=0.3
    )


def test_pausing_can_be_turned_off(sqlite, tmp_path):
    stored = complete(sqlite, training(tmp_path, trials=8), pruner_options={"pause": 0})
    assert stored.progress.pruned and not any(map(is_paused, stored.trials))


def test_an_interrupted_search_ends_as_an_unbroken_one(sqlite, tmp_path):
    file = training(tmp_path, "raise KeyboardInterrupt", trials=18)
    study = open_study(sqlite, file)
    with pytest.raises(KeyboardInterrupt):
        work(sqlite, file.code)
    sqlite.release(sqlite.live_workers()[0]["worker"])
    work(sqlite, file.code)
    resumed = sqlite.load(study.name)
    sqlite.delete(resumed.progress)
    unbroken = complete(sqlite, file)

    def outline(stored):
        trials = [(t.params, t.intermediate_values, continued_from(t)) for t in stored.trials]
        return trials, stored.progress.epochs

    assert outline(resumed) == outline(unbroken)


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
def test_two_workers_of_which_one_is_killed_end_with_every_trial(tmp_path):
    training(tmp_path, "os.kill(os.getpid(), signal.SIGKILL)", trials=30, workers=2)
    where = {"storage": tmp_path / "db", "out": tmp_path / "out", "reporter": Reporter()}
    table = optsvc.tune(tmp_path / "study.toml", **where).trials
    assert (tmp_path / "hit").exists()
    assert len(table) == 30 and set(table["state"]) == {"COMPLETE", "PRUNED"}
    assert table["continues"].dropna().is_unique
    assert trained(tmp_path).total() - len(trained(tmp_path)) <= 2  # since its pause


def test_only_one_trial_gets_a_checkpoint_and_asking_again_is_safe(db, tmp_path):
    study = open_study(db, user_study(tmp_path))
    first, second, third = (take(db, study, worker) for worker in "abc")
    paused, checkpoint = result(first, 1.0, x=2.5), StoredCheckpoint({}, {"loop": b"state"})
    paused.state, paused.system_attrs = TrialState.PRUNED, {PAUSED: []}
    assert db.save_checkpoint(first, checkpoint) and db.finish(first, paused)
    history = History(study.uid)
    taken = [db.take_over(lease, paused, history) for lease in (second, third, second)]
    assert taken == [True, False, True]
    assert [db.load_checkpoint(lease) for lease in (second, third)] == [checkpoint, None]
    assert [history.trials[number].params for number in (1, 2)] == [{"x": 2.5}, {}]


def test_a_network_that_goes_on_scores_as_an_unbroken_one(sqlite, small_dam):
    ranges = {"epochs": 6, "window": 4, "batch_size": 256}
    file = dam_study(small_dam, model="gru", pruner="curves", trials=7, ranges=ranges)
    stored = complete(sqlite, file, start_from_defaults=False)
    trial = next(t for t in stored.trials if continued_from(t) is not None)
    assert trial.system_attrs[INHERITED_STEPS] > 0
    curve = {}
    problem_of(stored).objective.validation.measure(
        lambda: problem_of(stored).objective.build(trial.params), curve.__setitem__
    )
    assert trial.intermediate_values.items() <= curve.items()
