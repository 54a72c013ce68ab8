from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from objectives import pictures
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.tuning.outcome import Outcome
from optsvc.reports.lapses import outcome_warnings
from optsvc.reports.model_plots import picture_blocks
from optsvc.reports.page import Page, Section
from optsvc.reports.prediction_plots import MOST_POINTS, drawn_points
from optsvc.reports.tune import write_tune_report
from tests.optsvc.studies import complete, dam_study, problem_of, user_study

BRANCHING = """
    family = trial.suggest_categorical("family", ["_a", "$b^$", None])
    x = trial.suggest_float(f"{family}.x", 1e-3, 1, log=True) + trial.suggest_int("n", 0, 3)
    if trial.number == 3:
        raise ValueError("<b>broken</b>")
    if trial.number == 4:
        raise optuna.TrialPruned
    return float("inf") if trial.number == 5 else x
"""


def figures(folder):
    names = {path.stem for path in folder.glob("figures/*.svg")}
    assert names == {path.stem for path in folder.glob("figures/*.pdf")}
    return names


def svg_text(folder, name):
    return list(ElementTree.parse(folder / "figures" / f"{name}.svg").getroot().itertext())


def test_a_dam_report_keeps_names_as_text(awkward_dam, sqlite, tmp_path, opened):
    stored = complete(sqlite, dam_study(awkward_dam, trials=12))
    outcome = problem_of(stored).objective.finish(stored.trials)
    write_tune_report(tmp_path, stored, problem_of(stored), outcome, "optsvc tune <x>")
    text, rows = opened(tmp_path), outcome.predictions
    inside = ((rows["lower"] <= rows["measured"]) & (rows["measured"] <= rows["upper"])).sum()
    assert f"hold {inside} of the {len(rows)} test readings" in text
    assert f"pooled R² of {outcome.scores.pooled_r2:.3f}" in text
    for expected in "Simulated data", awkward_dam.digest, "optsvc tune <x>", "optuna 5":
        assert expected in text
    for point in awkward_dam.roles.points:
        assert point in text
        assert point in svg_text(tmp_path, "predictions")
    search = {"convergence", "parallel-coordinates", "importance", "groups"}
    assert figures(tmp_path) >= {"predictions", "residuals", *search}
    assert pd.read_csv(tmp_path / "tables/scores.csv")["Point"].iloc[-1].startswith("'=1+1")
    assert "<script>" not in (tmp_path / "tables/scores.tex").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_users_objective_with_branches_and_mishaps(sqlite, tmp_path, opened):
    stored = complete(sqlite, user_study(tmp_path, BRANCHING, trials=20, sampler="tpe"))
    write_tune_report(tmp_path, stored, problem_of(stored), None, "")
    text = opened(tmp_path)
    assert f"The best value is {stored.best.value:.6g}, from trial {stored.best.number}." in text
    assert "1 pruned" in text and "<b>broken</b>" in text
    assert figures(tmp_path) == {"convergence", "parallel-coordinates", "importance"}
    assert {"_a", "$b^$", "None"} <= set(svg_text(tmp_path, "parallel-coordinates"))


@pytest.mark.filterwarnings("error::UserWarning")
def test_auto_shows_the_parameters_of_its_best_family(small_dam, sqlite, tmp_path):
    file = dam_study(small_dam, model="auto", ranges={"family": ["hst", "hstt"]}, trials=18)
    stored = complete(sqlite, file)
    write_tune_report(tmp_path, stored, problem_of(stored), None, "")
    family = stored.best.params["family"]
    for name in "importance", "parallel-coordinates":
        labels = [text for text in svg_text(tmp_path, name) if text.startswith(("hst", "family"))]
        assert {label.split(".")[0] for label in labels} == {family}


def test_one_trial_or_none_that_completed_needs_no_figure(sqlite, tmp_path):
    for seed, (body, words) in enumerate(
        [("return 2.5", "value is 2.5"), ("1 / 0", "No trial has")]
    ):
        stored = complete(sqlite, user_study(tmp_path, body, trials=1, seed=seed))
        assert words in write_tune_report(tmp_path, stored, problem_of(stored), None, "").read_text(
            encoding="utf-8"
        )
        assert not figures(tmp_path)


def test_many_points_are_drawn_from_the_worst_to_the_best():
    points, note = drawn_points(pd.Series(np.linspace(1, 0, 50), [f"P{n}" for n in range(50)]))
    assert (len(points), points[0], points[-1]) == (MOST_POINTS, "P49", "P0")
    assert "of 50 points" in note


def test_every_kind_of_picture_is_drawn(tmp_path):
    grid = pd.DataFrame(np.eye(2), pd.Index(["_a", "$b^$"], name="From"), ["x", "y"])
    columns = pd.MultiIndex.from_product([["Mode 1", "Mode 2"], ["_raw", "clean"]])
    curves = pd.DataFrame(np.eye(4), pd.date_range("2020", periods=4), columns)
    kinds = [
        pictures.Heatmap("Attention", "", grid, "Weight"),
        pictures.Panels("Modes", "", curves, "mm"),
        pictures.PlainTable("Families", "", grid),
    ]
    Page("", [], [Section("", picture_blocks(kinds))], "").write(tmp_path)
    assert {"_a", "$b^$", "From", "Weight"} <= set(svg_text(tmp_path, "model-attention"))
    assert {"Mode 2", "_raw", "mm"} <= set(svg_text(tmp_path, "model-modes"))
    assert list(pd.read_csv(tmp_path / "tables/model-families.csv")) == ["From", "x", "y"]


def test_a_point_that_leaves_its_bands_and_loses_to_a_baseline_is_named(small_dam):
    task = Task(small_dam, TaskSettings())
    readings = small_dam.readings.copy()
    readings[task.test, 1] += np.linspace(0, 300, len(task.test))
    task = Task(replace(small_dam, readings=readings), TaskSettings())
    uncovered, behind = outcome_warnings(Outcome.of(task, "kalman", {}, 0, 0.0, ""), None)
    assert "too few test readings at P2 (" in uncovered
    assert "baseline does better on the test period at P2 (" in behind
    assert "P1" not in uncovered + behind
