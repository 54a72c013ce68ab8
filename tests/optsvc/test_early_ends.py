"""`target` and `plateau`. Only workers are at these studies: no `tune` watches over them."""

import math

import pytest
from optuna.trial import TrialState

import optsvc
from objectives.errors import InputError
from optsvc.comparison.designs import sampler_runs
from optsvc.storage.store import blank_trial
from tests.optsvc.studies import complete, dam_study, open_study, user_study

LISTED = """
value = {values}[trial.number]
if value == "fails":
    raise ValueError
if value == "pruned":
    trial.report(-99, 0)
    raise optuna.TrialPruned
trial.set_constraint("size", int(value == "infeasible"))
return {sign} * (-99 if value == "infeasible" else value)
"""
USELESS = ["fails", "pruned", "infeasible"]


def listed(folder, values, sign=1, **search):
    direction = "minimize" if sign > 0 else "maximize"
    body = LISTED.format(values=values, sign=sign)
    return user_study(folder, body, trials=len(values), direction=direction, **search)


def ending(db, file, **changes):
    study = complete(db, file, **changes).progress
    return study.state, study.evaluated


@pytest.mark.parametrize("sign", [1, -1])
def test_only_a_feasible_result_reaches_the_target(db, tmp_path, sign):
    file = listed(tmp_path, [5, *USELESS, 2, 3, 0, 7], sign, target=sign * 2)
    assert ending(db, file) == ending(db, file) == ("on target", 5)
    assert ending(db, file, target=0) == ("on target", 7)
    assert ending(db, file, target=None) == ("finished", 8)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_plateau_counts_every_trial_since_the_last_real_improvement(db, tmp_path, sign):
    values = [*USELESS, 5, 4.6, 5, 4.4, *USELESS, 4.0, 4.0, 4.0]
    file = listed(tmp_path, values, sign, plateau=3, min_improvement=0.5)
    assert ending(db, file) == ending(db, file) == ("on a plateau", 10)
    assert ending(db, file, plateau=5) == ("on a plateau", 12)


def test_many_workers_share_one_count_and_a_late_improvement_ends_the_plateau(db, tmp_path):
    study = open_study(db, user_study(tmp_path, trials=99, plateau=3, target=0))

    def finish(lease, value):
        trial = blank_trial(lease.trial_id, lease.number, TrialState.COMPLETE)
        trial.value = value
        db.finish(lease, trial)
        return db.progress()[0].state

    leases = [db.claim(study.uid, f"worker {number}")[0] for number in range(7)]
    db.release(leases.pop().worker, "was killed")  # which counts for nothing
    states = [finish(leases.pop(), value) for value in (math.inf, math.inf, math.inf, math.inf)]
    assert states == ["open", "open", "open", "on a plateau"]
    assert not db.claim(study.uid, "another") and not db.progress()[0].is_over
    assert [finish(leases.pop(), value) for value in (1, -1)] == ["open", "on target"]
    assert not db.claim(study.uid, "another") and db.progress()[0].is_over


def test_tune_says_why_it_ended(sqlite, tmp_path, capsys):
    complete(sqlite, listed(tmp_path, [3, 1, 0]), target=1)
    result = optsvc.tune(tmp_path / "study.toml", target=1, storage=sqlite.shown_url, out=tmp_path)
    assert result.state == "on target" and "on target at 2 of 3" in capsys.readouterr().err
    assert "The search is on target." in result.report.read_text(encoding="utf-8")


def test_a_comparison_keeps_its_budgets_equal(tmp_path):
    file = user_study(tmp_path, target=1, plateau=2, start_from="earlier")
    searches = [run.spec.search for run in sampler_runs(file, ["sao"], 1)]
    assert {(s.target, s.plateau, s.start_from) for s in searches} == {(None, None, None)}


@pytest.mark.parametrize(
    "search",
    [{"target": 95}, {"target": math.nan}, {"plateau": 0}, {"min_improvement": -1}],
    ids=str,
)
def test_a_rule_that_cannot_be_meant_is_refused(search, small_dam):
    with pytest.raises(InputError, match=next(iter(search))):
        dam_study(small_dam, **search)
