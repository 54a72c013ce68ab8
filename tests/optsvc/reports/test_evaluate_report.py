from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from optsvc.api.running import submit
from optsvc.comparison.designs import fold_tasks, model_entries
from optsvc.comparison.evaluation import Evaluation
from optsvc.config.plugins import LocalCode
from optsvc.events import Reporter
from optsvc.reports.evaluate import write_evaluate_report
from tests.optsvc.cli import optsvc
from tests.optsvc.studies import dam_study, work

STUDY = """
[data]
files = ["dam.csv"]
date = "date"
points = {points}
level = "{roles.level}"
temperatures = {temperatures}
"""


def searched(db, file, models, folds=None, seeds=1):
    tasks = fold_tasks(file, folds)
    problems = {
        entry.name: entry.problems(file, tasks, seeds)
        for entry in model_entries(file, models, False)
    }
    submit(db, [problem for own in problems.values() for problem in own], Reporter())
    work(db)
    studies = {
        name: [db.load(problem.spec.name) for problem in own] for name, own in problems.items()
    }
    return list(tasks.values()), studies


def test_the_command_scores_each_fold_beside_the_baselines(awkward_dam, tmp_path, opened):
    roles = awkward_dam.roles
    values = np.hstack([awkward_dam.loads, awkward_dam.readings])
    frame = pd.DataFrame(values, awkward_dam.dates, [*roles.loads, *roles.points])
    frame.to_csv(tmp_path / "dam.csv", index_label="date")
    names = {"points": list(roles.points), "temperatures": list(roles.temperatures)}
    (tmp_path / "dam.toml").write_text(STUDY.format(roles=roles, **names), encoding="utf-8")
    options = "--models", "hstt", "--folds", "2", "--trials", "2", "--workers", "1"
    optsvc("evaluate", "dam.toml", *options, "--out", "out", cwd=tmp_path)

    out = tmp_path / "out"
    text = opened(out)
    assert all(point in text for point in roles.points)
    models = pd.read_csv(out / "tables/models.csv", index_col="Model")
    assert models["Trials"].to_dict() == {"hstt": 4, "hst": 4, "hst (untuned)": 2, "persistence": 2}
    rows = pd.read_csv(out / "predictions.csv").query("model == 'hstt'")
    assert not rows.duplicated(["date", "point"]).any()
    assert rows["point"].str.startswith("'=1+1").any()
    start = pd.read_csv(out / "tables/fold-periods.csv")["Test"][1][:10]
    last = rows[rows["date"] >= start]
    spread = last["measured"] - last.groupby("point")["measured"].transform("mean")
    r2 = 1 - ((last["measured"] - last["predicted"]) ** 2).sum() / (spread**2).sum()
    drawn = {"monitoring-record", "scores-by-metric", "scores-radial", "residual-histograms"}
    assert drawn <= {path.stem for path in (out / "figures").iterdir()}
    assert "persistence" in (out / "figures/predictions.svg").read_text(encoding="utf-8")
    largest = (rows["measured"] - rows["predicted"]).abs().groupby(rows["point"]).max()
    scores = pd.read_csv(out / "tables/scores.csv").query("Model == 'hstt'").set_index("Point")
    assert scores["Largest residual (mm)"].to_dict() == pytest.approx(largest.to_dict())
    folds = pd.read_csv(out / "tables/folds.csv", index_col="Model")
    assert folds.loc["hstt", "Fold 2"] == pytest.approx(r2)
    differences = pd.read_csv(out / "tables/differences.csv", index_col=["Reference", "Model"])
    rmse = models["Test RMSE (mm)"]
    found = differences.loc[("persistence", "hstt")]
    assert found["Difference (mm)"] == pytest.approx(rmse["hstt"] - rmse["persistence"])
    assert found["From (mm)"] < found["Difference (mm)"] < found["To (mm)"]


def test_the_leader_is_not_chosen_by_its_test_score(small_dam, sqlite, tmp_path):
    test = fold_tasks(dam_study(small_dam), None)[""].test
    readings = small_dam.readings.copy()
    readings[test.start :] = np.where(np.isnan(readings[test]), np.nan, 500) + readings[test] / 100
    folds, studies = searched(sqlite, dam_study(replace(small_dam, readings=readings)), ["hstt"])
    evaluation = Evaluation(folds, studies, LocalCode(), tmp_path)
    r2 = {name: scores.pooled_r2 for name, scores in evaluation.scores.items()}
    assert max(r2, key=r2.get) == "persistence" != evaluation.leader
    assert evaluation.leader == max(studies, key=lambda name: studies[name][0].best.value)


def test_seeds_are_searched_apart_and_scored_together(small_dam, sqlite, tmp_path):
    file = dam_study(small_dam, trials=2, start_from_defaults=False, training_seed=7)
    folds, studies = searched(sqlite, file, ["hstt"], folds=2, seeds=2)
    seeds = [(s.spec.search.seed, s.spec.search.training_seed) for s in studies["hstt"]]
    assert seeds == [(0, 7), (0, 7), (1, 8), (1, 8)] and len(studies["persistence"]) == 2
    evaluation = Evaluation(folds, studies, LocalCode(), tmp_path)
    rows = evaluation.predictions("hstt")
    squares = (rows["measured"] - rows["predicted"]) ** 2
    assert squares.groupby(rows["seed"]).mean().nunique() == 2
    by_point = squares.groupby(rows["point"]).mean() ** 0.5
    assert evaluation.scores["hstt"].per_point["rmse"].to_dict() == pytest.approx(dict(by_point))
    found = evaluation.against("persistence").loc["hstt", "estimate"]
    expected = squares.mean() ** 0.5 - np.nanmean(evaluation.errors("persistence") ** 2) ** 0.5
    assert found == pytest.approx(expected)


def test_a_model_short_of_its_budget_is_named_and_left_out(small_dam, sqlite, tmp_path):
    folds, studies = searched(sqlite, dam_study(small_dam, trials=2), ["hstt"])
    (whole,) = studies["hstt"]
    stopped = replace(whole.progress, complete=1, evaluated=1, state="stopped")
    studies["hstt"] = [replace(whole, progress=stopped)]
    page = write_evaluate_report(tmp_path, Evaluation(folds, studies, LocalCode(), tmp_path), "")
    assert page.conclusion[-1].startswith("hstt has no result")
    assert "hstt" not in set(pd.read_csv(tmp_path / "tables/models.csv")["Model"])


def test_a_network_that_uses_kalman_is_marked_in_the_table(sqlite, small_dam, tmp_path):
    quick = {"epochs": 1, "batch_size": 128, "window": 4, "layers": 1}
    ranges = {
        "transformer": quick,
        "informer": quick | {"resampled_share": 0.5},
        "gru": {"epochs": 1, "regression": True},
    }
    file = dam_study(small_dam.until(500), model="auto", ranges=ranges, trials=1)
    evaluation = Evaluation(*searched(sqlite, file, list(ranges)), LocalCode(), tmp_path / "kept")
    summary = write_evaluate_report(tmp_path, evaluation, "test").summary
    assert summary["Uses kalman"].tolist() == ["", "as a teacher", "as its base", "", "", ""]
