"""A study that starts from an earlier one's best trials."""

from dataclasses import replace
from datetime import timedelta

import pytest

from objectives.errors import InputError
from samplers.core.ranking import best_first
from tests.optsvc.studies import complete, dam_study, open_study, states, user_study

WIDE = """
trial.suggest_categorical("kind", ["old"]), trial.suggest_float("n", 1, 9)
return trial.suggest_float("x", 0, 1) + trial.suggest_float("y", 0, 1)
"""
NARROW = """
trial.suggest_categorical("kind", ["new"]), trial.suggest_int("n", 1, 9)
return trial.suggest_float("x", 0, 1) + trial.suggest_float("y", 2, 3, log=True)
"""


def best_params(stored, count):
    return [trial.params for trial in best_first(stored.trials, stored.spec.direction)[:count]]


def test_the_best_are_run_first_beside_the_budget_and_only_once(db, tmp_path):
    file = user_study(tmp_path, trials=4)
    earlier = complete(db, file)
    search = {"seed": 1, "start_from": "study", "start_from_best": 2}
    later = complete(db, file, **search)
    assert [trial.params for trial in later.trials[:2]] == best_params(earlier, 2)
    assert states(later.trials) == ["COMPLETE"] * (2 + 4)
    db.delete(earlier.progress)
    assert len(complete(db, file, trials=5, **search).trials) == 2 + 5


@pytest.mark.parametrize("sampler", ["guided-sao", "tpe", "cmaes"])
def test_a_value_outside_the_new_range_is_left_to_the_sampler(sampler, sqlite, tmp_path):
    earlier = complete(sqlite, user_study(tmp_path, WIDE, trials=3))
    later = complete(
        sqlite, user_study(tmp_path, NARROW, sampler=sampler, seed=1), start_from="study"
    )
    assert states(later.trials) == ["COMPLETE"] * (3 + 5)
    for trial, old in zip(later.trials, best_params(earlier, 3), strict=False):
        x, y, n, kind = (trial.params[name] for name in ("x", "y", "n", "kind"))
        assert (x, kind, type(n)) == (old["x"], "new", int) and 2 <= y <= 3


def test_a_dam_is_scored_anew_and_never_from_its_test_period(sqlite, small_dam):
    def moved(days):
        day = file.task.test_from + timedelta(days)
        return replace(
            file, name=f"moved{days}", task=file.task.model_copy(update={"test_from": day})
        )

    file = dam_study(small_dam, model="hstt", trials=2)
    earlier = complete(sqlite, file)
    later = complete(sqlite, moved(60), start_from=earlier.spec.name, start_from_best=1)
    assert later.trials[0].params == earlier.best.params and len(later.trials) == 1 + 2
    assert later.trials[0].value != pytest.approx(earlier.best.value, abs=1e-6)
    with pytest.raises(InputError, match="readings of this study's test period"):
        open_study(sqlite, moved(-1), start_from=earlier.spec.name)


def test_auto_still_tries_each_family(sqlite, small_dam):
    def auto(*families, **search):
        return dam_study(small_dam, model="auto", ranges={"family": list(families)}, **search)

    complete(sqlite, auto("hst", "htt", trials=2))
    later = complete(sqlite, auto("hstt", "hst", trials=2, seed=1), start_from="dam")
    assert [trial.params["family"] for trial in later.trials[:2]] == ["hst", "hstt"]
    assert states(later.trials) == ["COMPLETE"] * (1 + 2)


def test_a_study_that_cannot_be_started_from_is_named(sqlite, small_dam, tmp_path):
    file = user_study(tmp_path, trials=1)
    waiting = open_study(sqlite, file)
    open_study(sqlite, file, seed=1), open_study(sqlite, dam_study(small_dam))
    refusals = {
        "stduy": "start_from: .* Did you mean 'study'",
        "study": "one of these studies",
        waiting.name: "none of its trials has completed",
        "dam": "it tunes hst",
    }
    for name, message in refusals.items():
        with pytest.raises(InputError, match=message):
            open_study(sqlite, file, seed=2, start_from=name)
    with pytest.raises(InputError, match="from itself"):
        open_study(sqlite, file, start_from=waiting.name)
    assert len(sqlite.progress()) == 3
