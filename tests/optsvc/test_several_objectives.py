"""A list as `direction`. The fronts here can be worked out by hand."""

import json
import math
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from optuna.samplers import GridSampler, RandomSampler
from optuna.trial import TrialState

import optsvc
from objectives.errors import InputError
from optsvc.api.pace import Pace
from optsvc.cli.status import status
from optsvc.cli.tune_summary import show_result
from optsvc.config.study_file import read_study
from optsvc.problems import local_problem
from optsvc.reports.front_plots import TradeOff, front_plots
from optsvc.storage.store import blank_trial
from tests.optsvc.dashboard.test_dashboard import dashboard
from tests.optsvc.studies import complete, dam_study, open_study, states, stock, user_study

UP_AND_DOWN = ["maximize", "minimize"]
NAMES = ["=score", "size, <b>$MB$"]
# Trial 2 would beat all, but breaks its constraint. Trial 5 beats 0 and 3, and 6 is the cheapest.
LISTED = """
import optsvc
trial.suggest_float("x", 0, 1)
values = [(2, 5), (4, 9), (9, 0), (1, 4), None, (3, 4), (0, 1)][trial.number]
if values is None:
    raise optuna.TrialPruned
trial.set_constraint("fits", int(trial.number == 2))
optsvc.keep_artifact(trial, "number.txt", b"%d" % trial.number)
return values
"""
CONFLICT = """
x, y = trial.suggest_float("x", 0, 1), trial.suggest_float("y", 0, 1)
return x, x + y
"""


def study_of(folder, body=LISTED, **search):
    return user_study(folder, body, **{"direction": UP_AND_DOWN, "sampler": "random"} | search)


def numbers(trials):
    return [trial.number for trial in trials]


@pytest.mark.parametrize("sampler", ["guided-sao", "nsga2", "tpe"])
def test_stock_optuna_reads_the_same_study_and_front(db, tmp_path, sampler):
    stored = complete(db, study_of(tmp_path, CONFLICT, sampler=sampler, trials=14))
    theirs = stock(db, stored.spec.name)
    assert [way.name.lower() for way in theirs.directions] == UP_AND_DOWN
    assert [t.values for t in theirs.trials] == [t.values for t in stored.trials]
    assert states(stored.trials) == ["COMPLETE"] * 14
    assert sorted(numbers(stored.front)) == numbers(theirs.best_trials)
    assert stored.best is None and stored.progress.best is None


def test_a_resumed_study_equals_an_unbroken_one_and_can_be_given_names(sqlite, tmp_path):
    file = study_of(tmp_path, CONFLICT, sampler="nsga2", population_size=4, trials=12)
    complete(sqlite, file, trials=6)
    resumed = complete(sqlite, file, metric_names=NAMES)
    unbroken = complete(sqlite, read_study(tmp_path / "study.toml", "unbroken"))
    assert [t.values for t in resumed.trials] == [t.values for t in unbroken.trials]
    assert stock(sqlite, resumed.spec.name).metric_names == NAMES
    with pytest.raises(InputError, match=r'direction was \["maximize", "minimize"\] and is now'):
        open_study(sqlite, file, direction=["minimize", "minimize"])


def test_the_results_hold_the_front_as_it_moves(sqlite, tmp_path, capsys):
    file, out = study_of(tmp_path, metric_names=NAMES), tmp_path / "out"
    complete(sqlite, file, trials=2)
    earlier = optsvc.report(storage=sqlite.shown_url, out=out)
    assert list(earlier.artifacts) == ["1/number.txt", "0/number.txt"]
    complete(sqlite, file, trials=7)
    result = optsvc.report(storage=sqlite.shown_url, out=out)

    assert (result.best_params, result.best_value, result.best_trial) == (None, None, None)
    columns = ["number", *(f"value_{name}" for name in NAMES)]
    trials, pareto = pd.read_csv(out / "trials.csv"), pd.read_csv(out / "pareto.csv")
    for table in pareto, result.pareto:
        assert table[columns].to_numpy().tolist() == [[1, 4, 9], [5, 3, 4], [6, 0, 1]]
        assert list(table) == list(trials)
    assert trials["feasible"].tolist() == [True, True, False, True, False, True, True]
    written = json.loads((out / "result.json").read_bytes())
    assert (written["direction"], written["metric_names"]) == (UP_AND_DOWN, NAMES)
    assert written["front"][1] == {
        "number": 5,
        "values": [3, 4],
        "params": {"x": result.trials.x[5]},
    }
    assert sorted(path.name for path in (out / "best_artifacts").iterdir()) == ["1", "5", "6"]
    assert result.artifacts["5/number.txt"].read_bytes() == b"5"

    page = result.report.read_text(encoding="utf-8")
    assert "The Pareto front holds 3 of 6 completed trials." in page and "<b>" not in page
    assert "1 trial broke a constraint" in page and "Breaks a constraint" in page
    assert "Hypervolume (% of final)" in page
    show_result(result)
    assert "Trials on the Pareto front: 3." in capsys.readouterr().out

    for _ in range(2):  # the second replaces the first
        table, whole, _ = optsvc.export(storage=sqlite.shown_url, out=tmp_path / "export")
    assert table.read_bytes() == (out / "trials.csv").read_bytes()
    exported = json.loads(whole.read_bytes())
    assert (exported["direction"], exported["front"]) == (UP_AND_DOWN, [1, 5, 6])


def test_progress_and_status_follow_the_front(db, tmp_path, capsys):
    study = open_study(db, study_of(tmp_path, trials=4))
    pace, sizes = Pace(db, [study], str), []
    for values in [1, 1], [2, 2], [3, 1], [math.inf, 5]:
        lease, _ = db.claim(study.uid, "a worker")
        trial = blank_trial(lease.trial_id, lease.number, TrialState.COMPLETE)
        trial.values = values
        db.finish(lease, trial)
        sizes.append(pace.measure(db.progress()).text.split(", ")[1])
    assert sizes == [f"{size} on the front" for size in (1, 2, 1, 2)]

    state = optsvc.status(storage=db.secret_url)
    [row] = state.to_dict()["studies"]
    assert (row["direction"], row["best"], state.studies["front"][0]) == (UP_AND_DOWN, None, 2)
    assert row["front"] == [{"number": 3, "values": [None, 5]}, {"number": 2, "values": [3, 1]}]
    status(db.secret_url)
    printed = capsys.readouterr().out
    assert "2 on the front" in printed and "Objective 0 (maximized) from inf to 3" in printed


@pytest.mark.parametrize(("count", "best"), [(2, [1, 5, 6]), (1, [1])])
def test_the_dashboard_shows_no_infeasible_trial_as_best(sqlite, tmp_path, count, best):
    body = LISTED.replace("return values", f"return values[:{count}]")
    search = {"direction": UP_AND_DOWN[:count], "metric_names": NAMES[:count]}
    stored = complete(sqlite, study_of(tmp_path, body, trials=7, **search))
    address = f"/api/studies/{stored.progress.study_id}?after=1"
    with dashboard(sqlite) as port, urlopen(f"http://127.0.0.1:{port}{address}") as answer:
        shown = json.load(answer)
    assert [trial["number"] for trial in shown["best_trials"]] == best
    assert [trial["constraints"] for trial in shown["trials"][:2]] == [[0], [1]]
    assert shown["objective_names"] == NAMES[:count]


def test_a_trial_fails_alone_unless_it_returns_a_number_for_each_direction(sqlite, tmp_path):
    body = """
    import numpy as np
    return [np.array([1, 2]), 1.0, (1, 2, 3), (1, np.nan), ("1", 2), {"a": 1, "b": 2}][trial.number]
    """
    stored = complete(sqlite, study_of(tmp_path, body, trials=6, metric_names=["a", "b"]))
    assert stored.trials[0].values == [1, 2]
    reasons = ["1.0, but 'direction' asks for 2", "(1, 2, 3), but", "nan for 'b'", "'1' for 'a'"]
    for trial, reason in zip(stored.trials[1:], [*reasons, "2}, but"], strict=True):
        assert reason in trial.user_attrs["failure"]


def test_an_objective_that_reports_runs_on(sqlite, tmp_path):
    body = """
    x = trial.suggest_float("x", 0, 1)
    trial.report(x, 0)
    if trial.should_prune() or trial.number % 2:
        raise optuna.TrialPruned
    return x, x
    """
    with pytest.warns(UserWarning, match="trial.report has no effect") as warned:
        stored = complete(sqlite, study_of(tmp_path, body, sampler="tpe", trials=24))
    assert states(stored.trials) == ["COMPLETE", "PRUNED"] * 12 and len(warned) == 1


def test_a_later_study_starts_from_the_ends_of_the_front_then_its_middle(sqlite, tmp_path):
    earlier = complete(sqlite, study_of(tmp_path, trials=7))
    later = study_of(tmp_path, CONFLICT, start_from=earlier.spec.name, start_from_best=4, trials=1)
    first = [t.params["x"] for t in complete(sqlite, later, seed=1).trials[:4]]
    assert first == [earlier.trials[number].params["x"] for number in (1, 6, 5, 0)]


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ({"pruner": "median"}, "'pruner' judges trials by one value, and this study has 2"),
        ({"target": 0}, "'target' judges"),
        ({"plateau": 5}, "'plateau' judges"),
        ({"epoch_budget": 5}, "'epoch_budget' counts"),
        ({"min_improvement": 1}, "'min_improvement' judges"),
        ({"direction": []}, "or a list with one of them for each value"),
        ({"direction": ["maximize", "min"]}, r"not \['maximize', 'min'\]"),
        ({"metric_names": ["a"]}, "'direction' has 2 and 'metric_names' has 1"),
        ({"metric_names": ["a", "a"]}, "two objectives are called 'a'"),
        ({"metric_names": ["a", "b\n"]}, "a name is one line"),
        ({"sampler": "cmaes"}, "sampler 'cmaes' fails with several objectives"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_presumes_one_value_is_refused_before_any_trial(sqlite, tmp_path, search, message):
    with pytest.raises(InputError, match=message):
        open_study(sqlite, study_of(tmp_path, **search))
    assert not sqlite.progress()


def test_dams_and_comparisons_have_one_objective(small_dam, tmp_path):
    with pytest.raises(InputError, match="a dam model has one objective"):
        dam_study(small_dam, direction=UP_AND_DOWN)
    study_of(tmp_path)
    with pytest.raises(InputError, match="compare ranks samplers by one value"):
        optsvc.compare(tmp_path / "study.toml", storage=tmp_path / "unused.db")


class Greedy(RandomSampler):
    def after_trial(self, study, *_):
        _ = study.direction


def test_a_users_sampler_is_refused_only_if_the_objectives_are_the_cause():
    def submission(sampler):
        file = read_study(lambda _: (0, 0), direction=tuple(UP_AND_DOWN), sampler=sampler)
        return local_problem(file).submission()

    assert submission(GridSampler({"depth": [1, 2]})).metric_names == ["Objective 0", "Objective 1"]
    with pytest.raises(InputError, match="fails with several objectives"):
        submission(Greedy)


def test_a_list_of_one_direction_is_that_direction(tmp_path):
    assert study_of(tmp_path, direction=["minimize"]).search.direction == "minimize"


@pytest.mark.parametrize(
    ("count", "names"), [(3, ["front", "front-parallel"]), (6, ["front-parallel"])]
)
def test_a_front_of_one_trial_is_drawn_in_any_dimension(tmp_path, count, names):
    labels, none = list("abcdef"[:count]), np.empty((0, count))
    plots = front_plots(TradeOff(labels, [True] * count, np.zeros((1, count)), none, none))
    assert [plot.name for plot in plots] == names
    for plot in plots:
        plot.save(tmp_path)
        assert f">{labels[-1]}" in (tmp_path / f"{plot.name}.svg").read_text(encoding="utf-8")


def test_the_view_holds_the_whole_front_and_no_far_outlier():
    front = np.array([[0, 1e6], [1, 1e3], [2, 1.0]])
    dominated = np.array([[3, 10.0]] * 20 + [[1e9, 10]])
    values = TradeOff(["a", "b"], [False, False], front, dominated, np.empty((0, 2)))
    assert values.views.tolist() == [[0, 1], [3, 1e6]] and values.out_of_view == 1
    assert [values.is_logarithmic(0), values.is_logarithmic(1)] == [False, True]
