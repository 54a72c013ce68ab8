from dataclasses import replace

import optuna
import pytest

from objectives.errors import InputError
from objectives.settings import TaskSettings
from optsvc.api.running import submit
from optsvc.config.study_file import read_study
from optsvc.events import Reporter
from optsvc.problems import local_problem
from optsvc.storage.store import Store
from tests.optsvc.studies import (
    complete,
    dam_study,
    execute,
    open_study,
    problem_of,
    result,
    take,
    user_study,
    work,
)


def test_a_worker_needs_only_the_database_which_holds_the_data_once(db, storage, small_dam):
    file = dam_study(small_dam)
    for changes in {}, {"model": "hstt"}, {"sampler": "tpe"}, {"seed": 1}:
        open_study(db, file, **changes)
    elsewhere = Store(storage)
    work(elsewhere)
    assert [study.complete for study in db.progress()] == [4] * 4
    assert execute(db, "SELECT COUNT(*) FROM optsvc_records") == 1
    stored = elsewhere.load("dam-hst-sao-seed0")
    assert problem_of(stored).objective.task.record.digest == small_dam.digest
    assert list(stored.best.user_attrs["rmse"]) == list(small_dam.roles.points)


def test_the_defaults_come_first_and_once(sqlite, small_dam):
    file = dam_study(small_dam)
    complete(sqlite, file)
    stored = complete(sqlite, file, trials=6)
    defaults = problem_of(stored).objective.default_params
    assert [trial.params == defaults for trial in stored.trials] == [True] + [False] * 5
    assert complete(sqlite, file, seed=1, start_from_defaults=False).trials[0].params != defaults


def test_a_network_tries_its_first_guess_second_and_is_pruned_by_default(sqlite, small_dam):
    file = dam_study(small_dam, model="lstm", trials=12, ranges={"epochs": 4})
    stored = complete(sqlite, file)
    assert [trial.params["regression"] for trial in stored.trials[:2]] == [False, True]
    assert 0 < stored.progress.pruned < 11
    assert len(complete(sqlite, file, label="untuned", trials=1).trials) == 1


def test_a_users_objective_is_pruned_only_on_request(sqlite, tmp_path):
    file = user_study(tmp_path)
    assert local_problem(file).spec.search.pruner == "none"
    with pytest.raises(InputError, match="for dam models"):
        submit(sqlite, [local_problem(file, pruner="hopeless")], Reporter())


def test_the_sampler_knows_the_space_from_the_first_trial(sqlite, small_dam):
    stored = complete(sqlite, dam_study(small_dam, start_from_defaults=False))
    assert all(
        name in str(stored.trials[0].system_attrs) for name in problem_of(stored).objective.space
    )


def test_one_seed_gives_one_search(sqlite, small_dam):
    file = dam_study(small_dam, trials=12)
    first, second = (complete(sqlite, file, label=label).trials for label in "ab")
    assert [(t.params, t.value) for t in first] == [(t.params, t.value) for t in second]


def test_a_small_space_is_tried_once_and_ends(db, small_dam):
    assert len(complete(db, dam_study(small_dam, model="persistence")).trials) == 1
    fixed = problem_of(complete(db, dam_study(small_dam))).objective.default_params
    grid = {"degree": [2, 3, 4], "level_floor": {"low": 0.0, "high": 0.3, "step": 0.1}}
    file = dam_study(small_dam, seed=1, ranges=fixed | grid)
    for trials, expected in (5, 5), (50, 12), (60, 12):
        stored = complete(db, file, trials=trials)
        points = {(t.params["degree"], round(t.params["level_floor"], 6)) for t in stored.trials}
        assert len(points) == len(stored.trials) == expected
        assert stored.progress.state == "finished"


def test_a_changed_study_is_refused_with_the_difference_named(sqlite, small_dam):
    complete(sqlite, dam_study(small_dam))
    others = {
        "the data differ": dam_study(replace(small_dam, readings=small_dam.readings + 1)),
        "task.horizon was 30 and is now 7": dam_study(small_dam, TaskSettings(horizon=7)),
        "search.ranges.degree was unset and is now 3": dam_study(small_dam, ranges={"degree": 3}),
        "search.training_seed was 0 and is now 4": dam_study(small_dam, training_seed=4),
    }
    for difference, file in others.items():
        with pytest.raises(InputError, match=difference):
            submit(
                sqlite,
                [
                    local_problem(file, sampler="ga"),
                    local_problem(
                        file,
                    ),
                ],
                Reporter(),
            )
    assert [study.evaluated for study in sqlite.progress()] == [4]


def test_a_study_without_results_is_replaced_only_while_no_worker_lives(sqlite, tmp_path, capsys):
    file = user_study(tmp_path)
    assert open_study(sqlite, file).uid != open_study(sqlite, file, pruner="median").uid
    assert 'starts afresh: search.pruner was "none"' in capsys.readouterr().err
    sqlite.beat([("starting up", 0, None)])
    with pytest.raises(InputError, match="pruner"):
        open_study(sqlite, file)


def test_a_new_time_limit_counts_from_the_resume(sqlite, tmp_path):
    file = user_study(tmp_path)
    open_study(sqlite, file)
    execute(sqlite, "UPDATE optsvc_studies SET started = strftime('%s', 'now', '-1 day')")
    assert complete(sqlite, file, time_limit="1h").progress.state == "finished"


def test_another_direction_or_other_code_is_refused_but_a_comment_is_not(db, tmp_path):
    file = user_study(tmp_path)
    complete(db, file)
    with pytest.raises(InputError, match='direction was "minimize" and is now "maximize"'):
        open_study(db, file, direction="maximize")
    file.code.objective.path.write_bytes(
        b"# a remark\n" + file.code.objective.path.read_bytes().replace(b"\n", b"\r\n")
    )
    assert open_study(db, read_study(tmp_path / "study.toml")).evaluated == 5
    with pytest.raises(InputError, match=r"the code of code\.py:f differs"):
        open_study(db, user_study(tmp_path, "return 1"))


def test_a_study_of_stock_optuna_is_left_alone(db, tmp_path):
    file = user_study(tmp_path)
    theirs = optuna.create_study(
        study_name=local_problem(file).spec.name, storage=db.optuna_storage()
    )
    theirs.optimize(lambda trial: 1, n_trials=1)
    with pytest.raises(InputError, match="did not make"):
        open_study(db, file)
    assert complete(db, file, seed=1).progress.evaluated == 5
    assert len(theirs.trials) == 1


def test_a_name_stays_text(db, tmp_path):
    file = replace(user_study(tmp_path), name="坝 '; DROP TABLE trials; -- :x %s NOW")
    assert complete(db, file).spec.group == file.name
    with pytest.raises(InputError, match="Did you mean"):
        db.load(file.name[:-1])


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ({"pruner": "medain"}, "Did you mean 'median'"),
        ({"pruner": "median", "pruner_options": {"n_warmup_step": 1}}, "'n_warmup_steps'"),
        ({"pruner": "threshold"}, "lower or upper"),
        ({"population_size": 1}, "population_size"),
        ({"ranges": {"degre": 3}}, "Did you mean 'degree'"),
    ],
)
def test_mistakes_are_reported_before_anything_is_stored(sqlite, small_dam, search, message):
    with pytest.raises(InputError, match=message):
        open_study(sqlite, dam_study(small_dam, **search))
    assert not sqlite.progress()


def test_a_second_command_cannot_cut_a_running_study_short(sqlite, tmp_path, capsys):
    file = user_study(tmp_path, trials=20)
    study = open_study(sqlite, file)
    sqlite.beat([("a", 0, None)])
    for _ in range(10):
        sqlite.finish(lease := take(sqlite, study, "a"), result(lease, 1.0))
    second = open_study(sqlite, file, trials=8, time_limit=1, target=5, plateau=1)
    assert (second.spec, second.budget, second.state) == (study.spec, 20, "open")
    assert "is under way, so it keeps trials = 20 and no time_limit" in capsys.readouterr().err
    assert open_study(sqlite, file, trials=30).budget == 30
    sqlite.release("a")
    assert open_study(sqlite, file, trials=12).budget == 12
    ended = open_study(sqlite, file, trials=8)
    assert (ended.evaluated, ended.budget, ended.state) == (10, 10, "finished")
